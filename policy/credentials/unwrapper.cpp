#include "policy/credentials/unwrapper.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"

namespace srt {
namespace {

// Of both alphabets, and the dot of a JSON Web Token.
constexpr auto digits = [] {
  std::array<std::uint8_t, 256> table{};
  for (char c = '+'; c <= 'z'; ++c) table[c] = is_alnum(c) || std::string_view("+/-_=.").contains(c) ? 1 : 0;
  return table;
}();

std::size_t line_after(std::size_t line, char c) { return (line + 1) * digits[static_cast<unsigned char>(c)]; }

}  // namespace

void Unwrapper::feed(std::string_view bytes, bool last, std::string& plain) {
  while (!bytes.empty()) {
    if (line_ >= shortest_line && extends_gap(bytes.front())) {
      alignment_.add_change(1, 0);
      bytes.remove_prefix(1);
      continue;
    }
    std::size_t line = line_after(std::exchange(gap_, 0) > 0 ? 0 : line_, bytes.front());
    std::size_t same = 1;
    while (same < bytes.size() && (line < shortest_line || bytes[same] > ' ')) line = line_after(line, bytes[same++]);
    line_ = line;
    plain += bytes.substr(0, same);
    alignment_.add_same(same);
    bytes.remove_prefix(same);
  }
  if (last) line_ = gap_ = 0;
}

// An empty line ends the text, as it does an event in a stream.
bool Unwrapper::extends_gap(char c) {
  if (gap_ == 0) gap_has_line_end_ = false;
  if (gap_ == longest_gap || !std::string_view(" \t\r\n").contains(c)) return false;
  if (c == '\n' && std::exchange(gap_has_line_end_, true)) return false;
  ++gap_;
  return true;
}

}  // namespace srt
