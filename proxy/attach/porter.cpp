#include "proxy/attach/porter.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "proxy/io/socket_address.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

constexpr std::size_t max_in_transit = 64;
constexpr Duration pause_after_error = 100ms;

// If there is no thread to be had, `work` is destroyed here instead.
bool detach(std::move_only_function<void()> work) {
  try {
    std::thread(std::move(work)).detach();
    return true;
  } catch (const std::system_error&) {
    return false;
  }
}

}  // namespace

void close_elsewhere(std::vector<Fd> descriptors, std::shared_ptr<void> ticket) {
  if (descriptors.empty()) return;
  detach([descriptors = std::move(descriptors), ticket = std::move(ticket)]() mutable { descriptors.clear(); });
}

// The thread's side.
class Porter::Round : public std::enable_shared_from_this<Round> {
 public:
  Round(Porter& porter, std::shared_ptr<void> ticket) : ticket_(std::move(ticket)), porter_(&porter) {}

  void walk() {
    std::vector<pollfd> watched;
    watched.reserve(listeners.size() + 1);
    for (const Fd& listener : listeners) watched.push_back({listener.get(), POLLIN});
    watched.push_back({stop.get(), POLLIN});
    while (watched.back().revents == 0) accept_ready(watched, -1);
    for (int turn = 0; turn < SOMAXCONN && has_porter() && accept_ready(watched, 0);) ++turn;
    tell([](Porter& porter) {
      porter.finished_ = true;
      porter.changed_.notify();
    });
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return porter_ == nullptr; });
    lock.unlock();
    listeners.clear();
  }

  void abandon() {
    const std::lock_guard lock(mutex_);
    // This also ends an accept() that the launcher has made to wait.
    for (const Fd& listener : listeners) ::shutdown(listener.get(), SHUT_RD);
    ::eventfd_write(stop.get(), 1);
    porter_ = nullptr;
    changed_.notify_all();
  }

  std::vector<Fd> listeners;
  const Fd stop{::eventfd(0, EFD_CLOEXEC)};

 private:
  // One from each, since another accept() might wait. False if there was none.
  bool accept_ready(std::vector<pollfd>& watched, int timeout) {
    bool accepted = false;
    if (::poll(watched.data(), watched.size(), timeout) < 0) return false;
    for (std::size_t at = 0; at < listeners.size(); ++at) {
      if ((watched[at].revents & (POLLHUP | POLLERR)) != 0) watched[at].fd = -1;
      if (watched[at].revents == POLLIN) accepted = accept_on(at) || accepted;
    }
    return accepted;
  }

  bool accept_on(std::size_t post) {
    std::optional<Endpoint> peer;
    Fd connection = accept_from(listeners[post].get(), peer);
    if (!connection) {
      if (errno != EAGAIN && errno != ECONNABORTED) std::this_thread::sleep_for(pause_after_error);
      return false;
    }
    // Every Socket starts so. It would else have the launcher's SO_LINGER, which could make the loop's close() wait.
    set_reset_on_close(connection.get(), true);
    tell([post, connection = std::move(connection), peer](Porter& porter) mutable {
      porter.takers_[post](connection, peer);
    });
    return true;
  }

  bool has_porter() {
    const std::lock_guard lock(mutex_);
    return porter_ != nullptr;
  }

  // Has the loop call `news`, unless the porter has gone by then.
  void tell(std::move_only_function<void(Porter&)> news) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return in_transit_ < max_in_transit || porter_ == nullptr; });
    if (porter_ == nullptr) return;
    ++in_transit_;
    porter_->loop_.post([self = shared_from_this(), news = std::move(news)]() mutable {
      if (Porter* porter = self->arrive()) news(*porter);
    });
  }

  Porter* arrive() {
    const std::lock_guard lock(mutex_);
    if (in_transit_-- == max_in_transit) changed_.notify_all();
    return porter_;
  }

  std::shared_ptr<void> ticket_;
  std::mutex mutex_;
  std::condition_variable changed_;
  Porter* porter_;
  std::size_t in_transit_ = 0;
};

Result<std::unique_ptr<Porter>> Porter::start(Loop& loop, std::vector<Post> posts, std::shared_ptr<void> ticket) {
  std::unique_ptr<Porter> porter(new Porter(loop));
  porter->round_ = std::make_shared<Round>(*porter, std::move(ticket));
  if (!porter->round_->stop) return fail_errno("cannot serve the sandbox's ports");
  for (auto& [listener, take] : posts) {
    porter->round_->listeners.push_back(std::move(listener));
    porter->takers_.push_back(std::move(take));
  }
  if (!detach([round = porter->round_] { round->walk(); })) {
    return fail("cannot start a thread for the sandbox's ports");
  }
  return porter;
}

Porter::~Porter() { round_->abandon(); }

Task<> Porter::finish(Duration patience) {
  ::eventfd_write(round_->stop.get(), 1);
  Timer deadline(loop_, patience);
  while (!finished_ && !deadline.expired()) co_await any_of(changed_, deadline);
}

}  // namespace srt
