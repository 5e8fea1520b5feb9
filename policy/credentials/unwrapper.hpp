#pragma once

#include <string>
#include <string_view>

#include "policy/credentials/alignment.hpp"

namespace srt {

// Drops the white space of a stream, since mail, PEM and some APIs wrap a long word, and others then put a blank for
// the line's end. What comes before a gap has no say, or a client could choose that. An empty line stays: it ends an
// event.
class Unwrapper {
 public:
  static constexpr std::size_t longest_gap = 64;

  // Appends to `plain`.
  void feed(std::string_view bytes, bool last, std::string& plain);

  [[nodiscard]] bool is_in_gap() const { return gap_ > 0; }
  [[nodiscard]] Alignment& alignment() { return alignment_; }

 private:
  [[nodiscard]] bool extends_gap(char c);

  std::size_t gap_ = 0;
  bool gap_has_line_feed_ = false;
  Alignment alignment_;
};

}  // namespace srt
