#pragma once

#include "proxy/io/quota.hpp"

namespace srt {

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
