#pragma once

#include <memory>
#include <mutex>

namespace srt {

// A pointer that any thread may read or replace. The std::atomic of GCC 12 does not order a load before the next store.
template <class T>
class Latest {
 public:
  Latest() = default;
  explicit Latest(std::shared_ptr<T> first) : pointer_(std::move(first)) {}

  [[nodiscard]] std::shared_ptr<T> load() const {
    const std::lock_guard lock(mutex_);
    return pointer_;
  }

  void store(std::shared_ptr<T> next) {
    const std::lock_guard lock(mutex_);
    pointer_.swap(next);  // So that the old one is not destroyed under the lock.
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<T> pointer_;
};

}  // namespace srt
