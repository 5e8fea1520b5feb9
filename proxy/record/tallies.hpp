#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <vector>

namespace srt {

[[nodiscard]] inline std::size_t number_of_this_thread() {
  static std::atomic<std::size_t> threads = 0;
  thread_local const std::size_t number = threads++;
  return number;
}

// Counts that any thread may add to. Each worker has cache lines of its own, and a reader adds them up.
template <std::size_t Size>
class Tallies {
 public:
  explicit Tallies(std::size_t workers) : rows_(workers) {}

  void add(std::size_t index, std::uint64_t amount) {
    const std::size_t row = rows_.size() == 1 ? 0 : number_of_this_thread() % rows_.size();
    rows_[row].counts[index].fetch_add(amount, std::memory_order_relaxed);
  }

  [[nodiscard]] std::uint64_t operator[](std::size_t index) const {
    std::uint64_t sum = 0;
    for (const Row& row : rows_) sum += row.counts[index].load(std::memory_order_relaxed);
    return sum;
  }

 private:
  struct alignas(64) Row {
    std::array<std::atomic<std::uint64_t>, Size> counts{};
  };

  std::vector<Row> rows_;
};

}  // namespace srt
