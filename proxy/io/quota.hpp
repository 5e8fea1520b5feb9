#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <utility>

namespace srt {

// A count of things in use, which any thread may add to.
class Quota {
 public:
  struct Release {
    void operator()(Quota* quota) const { quota->used_.fetch_sub(1, std::memory_order_relaxed); }
  };
  using Slot = std::unique_ptr<Quota, Release>;

  // Any amount of one quota, given back when this is destroyed.
  class Share {
   public:
    Share() = default;
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { give_back(); }

    void give_back() {
      if (quota_ != nullptr) quota_->used_.fetch_sub(std::exchange(amount_, 0), std::memory_order_relaxed);
    }

    // False if that takes the quota over `limit`; then give the share back.
    [[nodiscard]] bool grow(Quota& quota, std::size_t amount, std::size_t limit) {
      quota_ = &quota;
      amount_ += amount;
      return quota.used_.fetch_add(amount, std::memory_order_relaxed) + amount <= limit;
    }

   private:
    Quota* quota_ = nullptr;
    std::size_t amount_ = 0;
  };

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

// How many bytes may be held in memory for one workload, and for all of them.
struct BufferBudget {
  Quota& own;
  std::size_t own_limit;
  Quota& overall;
  std::size_t overall_limit;
};

// Bytes that count against a budget until they are given back.
class BufferLoan {
 public:
  [[nodiscard]] bool grow(const BufferBudget& budget, std::size_t bytes) {
    return own_.grow(budget.own, bytes, budget.own_limit) && overall_.grow(budget.overall, bytes, budget.overall_limit);
  }
  void give_back() {
    own_.give_back();
    overall_.give_back();
  }

 private:
  Quota::Share own_;
  Quota::Share overall_;
};

}  // namespace srt
