#pragma once

#include <atomic>
#include <cstddef>
#include <memory>

namespace srt {

// A count of things in use, which any thread may add to.
class Quota {
 public:
  struct Release {
    void operator()(Quota* quota) const { quota->used_.fetch_sub(1, std::memory_order_relaxed); }
  };
  using Slot = std::unique_ptr<Quota, Release>;

  // Null if `limit` are in use already.
  [[nodiscard]] Slot take(std::size_t limit) {
    const std::size_t before = used_.fetch_add(1, std::memory_order_relaxed);
    Slot slot(this);
    return before < limit ? std::move(slot) : nullptr;
  }

  [[nodiscard]] std::size_t used() const { return used_.load(std::memory_order_relaxed); }

 private:
  std::atomic<std::size_t> used_ = 0;
};

}  // namespace srt
