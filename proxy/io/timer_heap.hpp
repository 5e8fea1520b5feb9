#pragma once

#include <cstdint>
#include <vector>

#include "proxy/io/duration.hpp"

namespace srt {

// What is due when, as a binary heap. An entry costs no allocation, where a libuv timer takes one of 152 bytes and a
// turn of the loop to free it.
class TimerHeap {
 public:
  TimerHeap() { heap_.reserve(16384); }  // So that setting a timer seldom needs memory.

  class Entry {
   public:
    [[nodiscard]] bool listed() const { return position_ != nowhere; }

   private:
    friend class TimerHeap;
    static constexpr std::uint32_t nowhere = UINT32_MAX;
    std::uint32_t position_ = nowhere;
  };

  // Moves an entry that is listed already.
  void put(Entry& entry, Duration time);
  void remove(Entry& entry);

  [[nodiscard]] Duration next_time() const { return heap_.empty() ? Duration::max() : heap_.front().time; }
  // Removes the earliest if it is due; else null.
  [[nodiscard]] Entry* take_due(Duration now);

 private:
  struct Item {
    Duration time;
    Entry* entry;
  };

  void settle(Item item, std::size_t position);
  void place(Item item, std::size_t position);

  std::vector<Item> heap_;
};

}  // namespace srt
