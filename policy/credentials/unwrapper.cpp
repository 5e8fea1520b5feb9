#include "policy/credentials/unwrapper.hpp"

#include <algorithm>
#include <utility>

namespace srt {

void Unwrapper::feed(std::string_view bytes, bool last, std::string& plain) {
  const auto ends_line = [](char c) { return c == '\r' || c == '\n'; };
  while (!bytes.empty()) {
    const std::size_t gap = std::ranges::find_if_not(bytes, [&](char c) { return extends_gap(c); }) - bytes.begin();
    if (gap > 0) alignment_.add_change(gap, 0);
    bytes.remove_prefix(gap);
    if (bytes.empty()) break;
    const std::size_t line = std::ranges::find_if(bytes.substr(1), ends_line) - bytes.begin();
    plain += bytes.substr(0, line);
    alignment_.add_same(line);
    bytes.remove_prefix(line);
    gap_ = 0;
  }
  if (last) gap_ = 0;
}

bool Unwrapper::extends_gap(char c) {
  if (gap_ == 0) gap_has_line_feed_ = false;
  if (gap_ == longest_gap || !std::string_view(gap_ == 0 ? "\r\n" : "\r\n \t").contains(c)) return false;
  if (c == '\n' && std::exchange(gap_has_line_feed_, true)) return false;
  ++gap_;
  return true;
}

}  // namespace srt
