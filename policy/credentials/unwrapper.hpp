#pragma once

#include <string>
#include <string_view>

#include "policy/credentials/alignment.hpp"

namespace srt {

// Joins the lines of wrapped base64 in a stream, as mail, PEM and some APIs write it.
// Other line ends stay, or the last letter of a line could seem to begin a secret, and be held back until the next.
class Unwrapper {
 public:
  static constexpr std::size_t shortest_line = 48;
  static constexpr std::size_t longest_gap = 64;  // With the next line's indentation.

  // Appends to `plain`.
  void feed(std::string_view bytes, bool last, std::string& plain);

  [[nodiscard]] Alignment& alignment() { return alignment_; }

 private:
  [[nodiscard]] bool extends_gap(char c);

  std::size_t line_ = 0;  // Digits in a row, before any gap.
  std::size_t gap_ = 0;
  bool gap_has_line_end_ = false;
  Alignment alignment_;
};

}  // namespace srt
