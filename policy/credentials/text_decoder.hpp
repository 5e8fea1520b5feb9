#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "policy/credentials/unescaper.hpp"
#include "policy/credentials/unwrapper.hpp"

namespace srt {

// What a stream stands for, and how each part of that was spelt.
class TextDecoder {
 public:
  enum class Depth : std::uint8_t {
    escapes,
    nested,  // Two layers of escapes, as of JSON in JSON, and then white space.
  };

  explicit TextDecoder(Depth depth) : is_nested_(depth == Depth::nested) {}

  [[nodiscard]] static std::string of(std::string_view text, Depth depth);

  // Appends to `plain`.
  void feed(std::string_view bytes, bool last, std::string& plain);

  // The spelling of the next `count` plain bytes. Both are valid until feed() is called again.
  [[nodiscard]] std::string_view take(std::size_t count);
  // What comes next and stands for nothing: white space, such as the end of a wrapped line.
  [[nodiscard]] std::string_view take_gap();
  // How many of the next `count` plain bytes come before a gap.
  [[nodiscard]] std::size_t until_gap(std::size_t count);
  [[nodiscard]] bool is_in_gap() const { return lines_.is_in_gap(); }

 private:
  [[nodiscard]] std::string_view take_spelling(std::size_t count);

  bool is_nested_;
  Unescaper outer_;
  Unescaper inner_;
  Unwrapper lines_;
  std::string spelt_;
  std::size_t taken_ = 0;  // Of spelt_.
};

}  // namespace srt
