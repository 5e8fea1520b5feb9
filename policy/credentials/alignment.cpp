#include "policy/credentials/alignment.hpp"

#include <algorithm>
#include <utility>

namespace srt {
namespace {

template <class Count>
std::size_t deduct(Count& have, std::size_t& wanted) {
  const std::size_t taken = std::min<std::size_t>(have, wanted);
  have -= static_cast<Count>(taken);
  wanted -= taken;
  return taken;
}

}  // namespace

void Alignment::add_change(std::size_t spelt, std::size_t decoded) {
  changes_.push_back(
      {std::exchange(same_at_end_, 0), static_cast<std::uint32_t>(spelt), static_cast<std::uint32_t>(decoded)});
}

std::size_t Alignment::take(std::size_t count) {
  std::size_t spelt = 0;
  while (count > 0 && has_change()) {
    Change& change = changes_[next_];
    spelt += deduct(change.same_before, count);
    if (count == 0) break;
    spelt += std::exchange(change.spelt, 0);
    deduct(change.decoded, count);
    if (change.decoded == 0) pop();
  }
  return spelt + deduct(same_at_end_, count);
}

std::size_t Alignment::take_gap() {
  std::size_t spelt = 0;
  for (; has_change() && changes_[next_].same_before == 0 && changes_[next_].decoded == 0; pop())
    spelt += changes_[next_].spelt;
  return spelt;
}

// Not each time, which would move the others again and again.
void Alignment::pop() {
  if (2 * ++next_ < changes_.size()) return;
  changes_.erase(changes_.begin(), changes_.begin() + static_cast<std::ptrdiff_t>(std::exchange(next_, 0)));
  if (changes_.empty()) changes_.shrink_to_fit();
}

}  // namespace srt
