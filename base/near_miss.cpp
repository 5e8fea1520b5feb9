#include "base/near_miss.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace srt {
namespace {

constexpr std::size_t max_compared = 80;

// Levenshtein's, ignoring case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 0; at < b.size(); ++at) {
      const std::size_t replaced = diagonal + (to_lower(c) == to_lower(b[at]) ? 0 : 1);
      diagonal = std::exchange(row[at + 1], std::min({replaced, row[at] + 1, row[at + 1] + 1}));
    }
  }
  return row.back();
}

// Two edits are a swap of two letters, but leave too little of a very short word.
bool is_near(std::string_view word, std::string_view candidate) {
  if (word.size() >= 3 && starts_with_ignoring_case(candidate, word)) return true;
  const std::size_t size = std::max(word.size(), candidate.size());
  return edit_distance(word, candidate) <= (size <= 4 ? 1 : std::max<std::size_t>(2, size / 3));
}

}  // namespace

std::optional<std::string_view> near_miss(std::string_view word, std::span<const std::string_view> known) {
  word = word.substr(0, max_compared);
  std::optional<std::string_view> best;
  for (const std::string_view candidate : known) {
    if (!is_near(word, candidate)) continue;
    if (!best || edit_distance(word, candidate) < edit_distance(word, *best)) best = candidate;
  }
  return best;
}

}  // namespace srt
