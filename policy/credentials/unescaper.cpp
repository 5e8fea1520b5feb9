#include "policy/credentials/unescaper.hpp"

#include <numeric>
#include <optional>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace srt {
namespace {

// Whether text has a form, in which `x` is any hexadecimal digit.
enum class Fit : std::uint8_t { no, so_far, yes };

Fit fits(std::string_view text, std::string_view form) {
  for (std::size_t at = 0; at < form.size(); ++at) {
    if (at == text.size()) return Fit::so_far;
    if (form[at] == 'x' ? !is_hex_digit(text[at]) : form[at] != text[at]) return Fit::no;
  }
  return Fit::yes;
}

char32_t hex_value(std::string_view digits) { return static_cast<char32_t>(*parse_unsigned(digits, 16)); }

// Each reader appends what the escape at the front of `text` stands for, and returns its size: 0 if it is no escape,
// and nothing if more text must tell.
using EscapeSize = std::optional<std::size_t>;

EscapeSize unless_whole(Fit fit) { return fit == Fit::no ? EscapeSize(0) : std::nullopt; }

EscapeSize read_percent_escape(std::string_view text, std::string& plain) {
  if (const Fit fit = fits(text, "%xx"); fit != Fit::yes) return unless_whole(fit);
  plain += static_cast<char>(hex_value(text.substr(1, 2)));
  return 3;
}

EscapeSize read_unicode_escape(std::string_view text, std::string& plain) {
  if (const Fit fit = fits(text, "\\uxxxx"); fit != Fit::yes) return unless_whole(fit);
  const char32_t first = hex_value(text.substr(2, 4));
  if (first < 0xd800 || first > 0xdfff) {
    append_utf8(plain, first);
    return 6;
  }
  if (const Fit fit = fits(text.substr(6), "\\uxxxx"); fit != Fit::yes) return unless_whole(fit);
  const char32_t second = hex_value(text.substr(8, 4));
  if (first > 0xdbff || second < 0xdc00 || second > 0xdfff) return 0;
  append_utf8(plain, 0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00));
  return 12;
}

EscapeSize read_escape(std::string_view text, std::string& plain) {
  constexpr std::string_view letters = "\"\\/bfnrt";
  constexpr std::string_view meanings = "\"\\/\b\f\n\r\t";
  if (text.front() == '%') return read_percent_escape(text, plain);
  if (text.size() < 2 || !letters.contains(text[1])) return read_unicode_escape(text, plain);
  plain += meanings[letters.find(text[1])];
  return 2;
}

}  // namespace

void Unescaper::feed(std::string_view bytes, bool last, std::string& plain) {
  // Not for every small piece, which would copy a long held text each time.
  if (taken_ >= spelt_.size() / 2) {
    spelt_ = spelt_.substr(taken_);
    widths_ = widths_.substr(widths_taken_);
    read_ -= taken_;
    taken_ = widths_taken_ = 0;
  }
  spelt_ += bytes;
  std::string_view rest = std::string_view(spelt_).substr(read_);
  const auto keep = [&](std::size_t count) {
    plain += rest.substr(0, count);
    widths_.append(count, 1);
    rest.remove_prefix(count);
  };
  while (true) {
    keep(std::ranges::find_if(rest, [](char c) { return c == '%' || c == '\\'; }) - rest.begin());
    if (rest.empty()) break;
    const std::size_t before = plain.size();
    const EscapeSize size = read_escape(rest, plain);
    if (!size && !last) break;
    if (size.value_or(0) == 0) {
      keep(1);
      continue;
    }
    widths_ += static_cast<char>(*size);
    widths_.append(plain.size() - before - 1, 0);
    rest.remove_prefix(*size);
  }
  read_ = spelt_.size() - rest.size();
}

std::string_view Unescaper::take(std::size_t count) {
  const std::string_view widths = std::string_view(widths_).substr(widths_taken_, count);
  const std::string_view taken =
      std::string_view(spelt_).substr(taken_, std::accumulate(widths.begin(), widths.end(), std::size_t{0}));
  widths_taken_ += count;
  taken_ += taken.size();
  return taken;
}

}  // namespace srt
