#include "policy/credentials/escapes.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace srt {
namespace {

constexpr std::size_t longest_pair = std::string_view(R"(\ud83d\ude00)").size();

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

bool begins_reference(std::string_view name) {
  const auto is_begun = [&](const auto& each) { return each.first.starts_with(name); };
  return name.size() + 1 < longest_escape && (name.starts_with('#') || std::ranges::any_of(named_characters, is_begun));
}

EscapeSize read_character_reference(std::string_view text, std::string& plain) {
  text = text.substr(0, longest_escape);
  const auto* end = std::ranges::find_if_not(text.substr(1), [](char c) { return is_alnum(c) || c == '#'; });
  const std::string_view name(text.begin() + 1, end);
  if (end == text.end()) return unless_whole(begins_reference(name) ? Fit::so_far : Fit::no);
  if (*end != ';') return 0;
  if (name.starts_with('#')) return append_numbered_character(name.substr(1), plain) ? name.size() + 2 : 0;
  const auto* named = std::ranges::find(named_characters, name, [](const auto& each) { return each.first; });
  if (named == named_characters.end()) return 0;
  plain += named->second;
  return name.size() + 2;
}

EscapeSize read_unbroken_escape(std::string_view text, std::string& plain) {
  constexpr std::string_view letters = "\"'\\/bfnrt";
  constexpr std::string_view meanings = "\"'\\/\b\f\n\r\t";
  if (text.front() == '%') return read_percent_escape(text, plain);
  if (text.front() == '&') return read_character_reference(text, plain);
  if (text.size() < 2 || !letters.contains(text[1])) return read_unicode_escape(text, plain);
  plain += meanings[letters.find(text[1])];
  return 2;
}

EscapeSize read_escape(std::string_view text, std::string& plain) {
  const std::string_view head(text.begin(), std::ranges::find_if(text.substr(0, longest_pair), is_white));
  const EscapeSize unbroken = read_unbroken_escape(head, plain);
  if (unbroken || head.size() == text.size()) return unbroken;

  Gap gap;
  const auto* resumed = std::ranges::find_if_not(text.substr(head.size()), [&](char c) { return gap.try_to_add(c); });
  const std::string_view rest(resumed, text.end());
  const EscapeSize joined = read_unbroken_escape(std::string(head).append(rest.substr(0, longest_pair)), plain);
  return joined > 0 ? *joined + text.size() - head.size() - rest.size() : joined;
}

// The escape that begins with `first`, once a layer has been taken off `text`.
EscapeSize read_inner_escape(std::string_view text, Unescaped first, bool last, std::string& plain,
                             std::size_t& bytes_read) {
  auto [once, size] = std::move(first);
  while (size < text.size()) {
    const std::string_view rest = text.substr(size);
    const EscapeSize outer = begins_escape(rest.front()) ? read_escape(rest, once) : 0;
    if (!outer && !last) break;
    std::size_t taken = outer.value_or(0);
    if (taken == 0) {
      const auto* word = std::ranges::find_if_not(rest.substr(0, Gap::max_size), is_white);
      taken = std::max<std::size_t>(word - rest.begin(), 1);
      once += rest.substr(0, taken);
    }
    size += taken;
    bytes_read += taken + once.size();
    if (const EscapeSize inner = read_escape(once, plain)) return *inner == 0 ? 0 : size;
  }
  return std::nullopt;
}

}  // namespace

bool Gap::try_to_add(char c, bool may_hold_empty_line) {
  if (size_ == max_size || !is_white(c)) return false;
  if (c == '\n' && std::exchange(ends_line_, true) && !may_hold_empty_line) return false;
  ++size_;
  return true;
}

Escapes read_escapes(std::string_view text, bool last) {
  Escapes escapes{.readings = std::array<Unescaped, 2>()};
  if (!begins_escape(text.front())) return escapes;
  auto& [once, twice] = *escapes.readings;
  const EscapeSize outer = read_escape(text, once.plain);
  if (!outer && !last) return {};
  once.size = outer.value_or(0);
  if (once.size > 0 && !begins_escape(once.plain.front())) return escapes;
  const Unescaped first = once.size > 0 ? once : Unescaped{{text.front()}, 1};
  const EscapeSize inner = read_inner_escape(text, first, last, twice.plain, escapes.bytes_read);
  twice.size = inner.value_or(0);
  if (!inner && !last) escapes.readings.reset();
  return escapes;
}

}  // namespace srt
