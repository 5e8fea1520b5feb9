#pragma once

#include <string>
#include <string_view>

#include "policy/credentials/alignment.hpp"

namespace srt {

// Undoes one layer of the escapes of JSON (`\/`, `\u00e9`), URLs (`%2F`) and HTML (`&amp;`, `&#43;`) in a stream.
// What begins like an escape and is none stands for itself.
class Unescaper {
 public:
  static constexpr std::size_t longest_escape = std::string_view("&#x00002B;").size();  // For one byte.

  // Appends to `plain`. Unless `last`, an escape that is not whole yet waits for the next call.
  void feed(std::string_view bytes, bool last, std::string& plain);

  [[nodiscard]] Alignment& alignment() { return alignment_; }

 private:
  std::string waiting_;
  Alignment alignment_;
};

}  // namespace srt
