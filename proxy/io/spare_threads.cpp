#include "proxy/io/spare_threads.hpp"

#include <sys/socket.h>

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "proxy/io/loop.hpp"
#include "proxy/os/sockets.hpp"

namespace srt {
namespace {

using Call = std::move_only_function<void()>;

// Starts a thread whenever none is idle. Its threads may outlive everything else, so it is never destroyed.
class SpareThreads {
 public:
  explicit SpareThreads(std::size_t max_threads) : max_threads_(max_threads) {}

  void run(Call call) {
    const std::lock_guard lock(mutex_);
    if (call) calls_.push_back(std::move(call));
    arrived_.notify_one();
    if (calls_.size() <= idle_ || threads_ == max_threads_) return;
    try {
      std::thread(&SpareThreads::serve, this).detach();
      ++threads_;
      ++idle_;
    } catch (const std::system_error&) {
      return;
    }
  }

 private:
  void serve() {
    std::unique_lock lock(mutex_);
    while (arrived_.wait_for(lock, 200ms, [&] { return !calls_.empty(); })) {
      Call call = std::move(calls_.front());
      calls_.pop_front();
      --idle_;
      lock.unlock();
      unless_out_of_memory(std::exchange(call, nullptr));
      lock.lock();
      ++idle_;
    }
    --idle_;
    --threads_;
  }

  const std::size_t max_threads_;
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::deque<Call> calls_;
  std::size_t threads_ = 0, idle_ = 0;
};

}  // namespace

void run_on_spare_thread(Call call) {
  static auto* const for_launchers = new SpareThreads(SIZE_MAX);
  for_launchers->run(std::move(call));
}

void close_unix_connection(Fd connection) {
  ::shutdown(connection.get(), SHUT_RDWR);
  if (unread_bytes(connection.get()) == 0) return;
  unless_out_of_memory([&] {
    static auto* const for_anybody = new SpareThreads(256);
    for_anybody->run([connection = std::move(connection)] {});
  });
}

}  // namespace srt
