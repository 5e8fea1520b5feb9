#include "policy/credentials/unescaper.hpp"

#include <algorithm>
#include <array>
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

// The names that encoders use for ASCII.
constexpr auto named_characters = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"amp", "&"},    {"lt", "<"},       {"gt", ">"},     {"quot", "\""},  {"apos", "'"},  {"excl", "!"},
    {"num", "#"},    {"dollar", "$"},   {"percnt", "%"}, {"lpar", "("},   {"rpar", ")"},  {"ast", "*"},
    {"plus", "+"},   {"comma", ","},    {"period", "."}, {"sol", "/"},    {"colon", ":"}, {"semi", ";"},
    {"equals", "="}, {"quest", "?"},    {"commat", "@"}, {"lbrack", "["}, {"lsqb", "["},  {"bsol", "\\"},
    {"rbrack", "]"}, {"rsqb", "]"},     {"Hat", "^"},    {"lowbar", "_"}, {"grave", "`"}, {"lbrace", "{"},
    {"lcub", "{"},   {"verbar", "|"},   {"vert", "|"},   {"rbrace", "}"}, {"rcub", "}"},  {"Tab", "\t"},
    {"fjlig", "fj"}, {"NewLine", "\n"},
});

bool append_numbered_character(std::string_view number, std::string& plain) {
  const bool is_hex = starts_with_ignoring_case(number, "x");
  const auto value = is_hex ? parse_unsigned(number.substr(1), 16) : parse_unsigned(number);
  if (!value || *value > 0x10ffff || (*value >= 0xd800 && *value <= 0xdfff)) return false;
  append_utf8(plain, static_cast<char32_t>(*value));
  return true;
}

EscapeSize read_character_reference(std::string_view text, std::string& plain) {
  text = text.substr(0, Unescaper::longest_escape);
  const auto* end = std::ranges::find_if_not(text.substr(1), [](char c) { return is_alnum(c) || c == '#'; });
  if (end == text.end()) return unless_whole(text.size() < Unescaper::longest_escape ? Fit::so_far : Fit::no);
  if (*end != ';') return 0;
  const std::string_view name(text.begin() + 1, end);
  if (name.starts_with('#')) return append_numbered_character(name.substr(1), plain) ? name.size() + 2 : 0;
  const auto* named = std::ranges::find(named_characters, name, [](const auto& each) { return each.first; });
  if (named == named_characters.end()) return 0;
  plain += named->second;
  return name.size() + 2;
}

EscapeSize read_escape(std::string_view text, std::string& plain) {
  constexpr std::string_view letters = "\"'\\/bfnrt";
  constexpr std::string_view meanings = "\"'\\/\b\f\n\r\t";
  if (text.front() == '%') return read_percent_escape(text, plain);
  if (text.front() == '&') return read_character_reference(text, plain);
  if (text.size() < 2 || !letters.contains(text[1])) return read_unicode_escape(text, plain);
  plain += meanings[letters.find(text[1])];
  return 2;
}

std::size_t before_escape(std::string_view text) {
  static constexpr auto begins_escape = [] {
    std::array<bool, 256> table{};
    table['%'] = table['&'] = table['\\'] = true;
    return table;
  }();
  return std::ranges::find_if(text, [](unsigned char c) { return begins_escape[c]; }) - text.begin();
}

}  // namespace

void Unescaper::feed(std::string_view bytes, bool last, std::string& plain) {
  std::string_view rest = waiting_.empty() ? bytes : waiting_.append(bytes);
  const auto keep = [&](std::size_t count) {
    plain += rest.substr(0, count);
    alignment_.add_same(count);
    rest.remove_prefix(count);
  };
  while (true) {
    keep(before_escape(rest));
    if (rest.empty()) break;
    const std::size_t before = plain.size();
    const EscapeSize size = read_escape(rest, plain);
    if (!size && !last) break;
    if (size.value_or(0) == 0) {
      keep(1);
      continue;
    }
    alignment_.add_change(*size, plain.size() - before);
    rest.remove_prefix(*size);
  }
  std::string(rest).swap(waiting_);
}

}  // namespace srt
