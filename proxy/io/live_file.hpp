#pragma once

#include <sys/stat.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <string>
#include <tuple>

#include "base/fd.hpp"
#include "proxy/io/off_loop.hpp"
#include "proxy/io/timer.hpp"

namespace srt {

// What `parse` makes of a file that may be edited, replaced or hang. Safe to use from any thread.
template <class T>
class LiveFile : public std::enable_shared_from_this<LiveFile<T>> {
 public:
  using Parse = T (*)(const Result<std::string>& content);

  // Blocks for the first reading. Only a shared_ptr may own it.
  LiveFile(std::string path, std::size_t max_size, Parse parse)
      : path_(std::move(path)), max_size_(max_size), parse_(parse) {
    read();
  }

  // The same object for as long as the file stays the same.
  [[nodiscard]] std::shared_ptr<const T> latest() const {
    const std::lock_guard lock(mutex_);
    return latest_;
  }

  // Brings latest() up to this moment. False if the file does not answer in time.
  Task<bool> refresh(Loop& loop, Duration patience) {
    return race(loop, await_reading(loop), after(loop, patience, false));
  }

 private:
  using Stamp = std::tuple<dev_t, ino_t, off_t, time_t, long>;

  // One reading at a time serves all who asked before it began, so a file that hangs takes one thread.
  Task<bool> await_reading(Loop& loop) {
    const std::uint64_t needed = begun_ + 1;
    for (Duration pause = 1ms; finished_ < needed; pause = std::min<Duration>(2 * pause, 100ms)) {
      if (is_reading_.exchange(true)) {
        co_await sleep_for(loop, pause);
        continue;
      }
      std::unique_ptr<LiveFile, Release> turn(this);
      std::move_only_function<bool()> work = [self = this->shared_from_this(), turn = std::move(turn)]() mutable {
        const auto held = std::move(turn);
        self->read();
        return true;
      };
      co_await off_loop(loop, std::move(work));
    }
    co_return true;
  }

  struct Release {
    void operator()(LiveFile* file) const { file->is_reading_ = false; }
  };

  void read() {
    const std::uint64_t number = ++begun_;
    struct stat info{};
    const bool exists = ::stat(path_.c_str(), &info) == 0;
    const Stamp stamp{info.st_dev, info.st_ino, info.st_size, info.st_ctim.tv_sec, info.st_ctim.tv_nsec};
    if (stamp != stamp_) {
      // File times are coarse, so a file that has only just changed may change again and keep its stamp.
      const auto changed = std::chrono::seconds(info.st_ctim.tv_sec) + std::chrono::nanoseconds(info.st_ctim.tv_nsec);
      const bool is_settled = std::chrono::abs(std::chrono::system_clock::now().time_since_epoch() - changed) > 20ms;
      const Result<std::string> content = read_regular_file(path_, max_size_);
      auto parsed = std::make_shared<const T>(parse_(content));
      stamp_ = is_settled && (content || !exists) ? std::optional(stamp) : std::nullopt;
      const std::lock_guard lock(mutex_);
      latest_.swap(parsed);
    }
    finished_ = number;
  }

  const std::string path_;
  const std::size_t max_size_;
  const Parse parse_;
  std::atomic<bool> is_reading_ = false;
  std::atomic<std::uint64_t> begun_ = 0, finished_ = 0;  // The numbers of readings.
  std::optional<Stamp> stamp_;                           // The reader's.
  mutable std::mutex mutex_;
  std::shared_ptr<const T> latest_;
};

inline constexpr Duration patience_with_secret_file = 5s;

}  // namespace srt
