#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace srt {

constexpr std::size_t longest_escape = std::string_view("&#x00002B;").size();  // For one byte.

[[nodiscard]] constexpr bool begins_escape(char c) { return c == '%' || c == '&' || c == '\\'; }
[[nodiscard]] constexpr bool is_white(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

// White space that may stand inside a word, since mail, PEM and some APIs wrap a long one, and others then put a blank
// for the line's end. An empty line is none unless we say so, since it also ends an event.
class Gap {
 public:
  static constexpr std::size_t max_size = 255;

  [[nodiscard]] bool try_to_add(char c, bool may_hold_empty_line = false);
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  bool operator==(const Gap&) const = default;

 private:
  std::uint8_t size_ = 0;
  bool ends_line_ = false;
};

// One reading of the front of a text.
struct Unescaped {
  std::string plain;
  std::size_t size = 0;  // Of its spelling. 0 if the text cannot be read in this way.
};

struct Escapes {
  std::optional<std::array<Unescaped, 2>> readings;  // Nothing if more text must tell, which with `last` it cannot.
  std::size_t bytes_read = 0;                        // In all, for the second layer.
};

// The front of `text` under one and under two layers of the escapes of JSON (`\/`, `\u00e9`), URLs (`%2F`) and HTML
// (`&amp;`, `&#43;`). An escape may hold a gap.
[[nodiscard]] Escapes read_escapes(std::string_view text, bool last);

}  // namespace srt
