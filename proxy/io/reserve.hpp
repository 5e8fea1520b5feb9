#pragma once

#include <fcntl.h>

#include <atomic>
#include <mutex>
#include <shared_mutex>

#include "base/fd.hpp"

namespace srt {

// A descriptor that the process keeps back, so that a client can be told when they have run out.
class Reserve {
 public:
  [[nodiscard]] static Reserve& of_process() {
    static Reserve reserve;
    return reserve;
  }

  // As soon as there is one to be had.
  void keep() {
    if (!is_kept_) lend_to([] {});
  }

  // For work that takes descriptors for good, which must not take this one while it is lent.
  auto without_it(const auto& work) {
    keep();
    const std::shared_lock lock(mutex_);
    return work();
  }

  // For work that closes whatever it opens.
  void lend_to(const auto& work) {
    const std::lock_guard lock(mutex_);
    is_kept_ = false;
    descriptor_.reset();
    work();
    descriptor_.reset(::open("/dev/null", O_RDONLY | O_CLOEXEC));
    is_kept_ = static_cast<bool>(descriptor_);
  }

 private:
  std::shared_mutex mutex_;
  Fd descriptor_;
  std::atomic<bool> is_kept_ = false;
};

}  // namespace srt
