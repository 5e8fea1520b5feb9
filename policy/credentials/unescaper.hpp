#pragma once

#include <string>
#include <string_view>

namespace srt {

// Undoes the escapes of JSON (`\/`, `\u00e9`) and of URLs (`%2F`) in a stream, and remembers how each byte was spelt.
// What begins like an escape and is none stands for itself.
class Unescaper {
 public:
  // Appends to `plain`. Unless `last`, an escape that is not whole yet waits for the next call.
  void feed(std::string_view bytes, bool last, std::string& plain);

  // The spelling of the next `count` plain bytes, valid until feed() is called again.
  [[nodiscard]] std::string_view take(std::size_t count);

 private:
  std::string spelt_;
  std::string widths_;     // How many bytes of spelt_ stand for each plain one.
  std::size_t read_ = 0;   // Of spelt_.
  std::size_t taken_ = 0;  // Of spelt_.
  std::size_t widths_taken_ = 0;
};

}  // namespace srt
