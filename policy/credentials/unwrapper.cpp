#include "policy/credentials/unwrapper.hpp"

#include <algorithm>
#include <utility>

namespace srt {
namespace {

constexpr auto is_white = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };

}  // namespace

void Unwrapper::feed(std::string_view bytes, bool last, std::string& plain) {
  while (!bytes.empty()) {
    const std::size_t gap = std::ranges::find_if_not(bytes, [&](char c) { return extends_gap(c); }) - bytes.begin();
    if (gap > 0) alignment_.add_change(gap, 0);
    bytes.remove_prefix(gap);
    if (bytes.empty()) break;
    const std::size_t word = std::ranges::find_if(bytes.substr(1), is_white) - bytes.begin();
    plain += bytes.substr(0, word);
    alignment_.add_same(word);
    bytes.remove_prefix(word);
    gap_ = 0;
  }
  if (last) gap_ = 0;
}

bool Unwrapper::extends_gap(char c) {
  if (gap_ == 0) gap_has_line_feed_ = false;
  if (gap_ == longest_gap || !is_white(c)) return false;
  if (c == '\n' && std::exchange(gap_has_line_feed_, true)) return false;
  ++gap_;
  return true;
}

}  // namespace srt
