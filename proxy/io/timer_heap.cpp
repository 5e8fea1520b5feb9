#include "proxy/io/timer_heap.hpp"

#include <utility>

namespace srt {

void TimerHeap::put(Entry& entry, Duration time) {
  if (!entry.listed()) heap_.emplace_back();
  settle({time, &entry}, entry.listed() ? entry.position_ : heap_.size() - 1);
}

void TimerHeap::remove(Entry& entry) {
  const std::size_t position = std::exchange(entry.position_, Entry::nowhere);
  const Item last = heap_.back();
  heap_.pop_back();
  if (position < heap_.size()) settle(last, position);
}

TimerHeap::Entry* TimerHeap::take_due(Duration now) {
  if (next_time() > now) return nullptr;
  Entry* entry = heap_.front().entry;
  remove(*entry);
  return entry;
}

// Moves the gap at `position` up or down to where `item` belongs.
void TimerHeap::settle(Item item, std::size_t position) {
  while (position > 0 && item.time < heap_[(position - 1) / 2].time) {
    place(heap_[(position - 1) / 2], position);
    position = (position - 1) / 2;
  }
  for (std::size_t child = 2 * position + 1; child < heap_.size(); child = 2 * position + 1) {
    if (child + 1 < heap_.size() && heap_[child + 1].time < heap_[child].time) ++child;
    if (item.time <= heap_[child].time) break;
    place(heap_[child], std::exchange(position, child));
  }
  place(item, position);
}

void TimerHeap::place(Item item, std::size_t position) {
  heap_[position] = item;
  item.entry->position_ = static_cast<std::uint32_t>(position);
}

}  // namespace srt
