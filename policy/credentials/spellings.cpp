#include "policy/credentials/spellings.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>
#include <span>

#include "base/base64.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "policy/credentials/secrets.hpp"
#include "policy/percent.hpp"

namespace srt {
namespace {

// Only what fits in a header can be part of a login or of a URL.
constexpr std::size_t longest_respelt = 32 * kib;

// As a server writes a header that it took for Latin-1.
std::string read_as_latin1(std::string_view text) {
  std::string result;
  for (const char c : text) append_utf8(result, static_cast<unsigned char>(c));
  return result;
}

// What is left of it where an origin writes other white space for its own. Near its start no gap holds an empty line,
// so one that stays there must be in the entry.
std::string without_gaps(std::string_view text, bool keeps_empty_lines) {
  std::string result;
  Gap gap;
  for (const char c : text) {
    if (gap.try_to_add(c)) continue;
    if (!is_white(c) || (keeps_empty_lines && c == '\n')) result += c;
    gap = {};
  }
  return result;
}

std::string_view without_margins(std::string_view text) { return trimmed(text, " \t\r\n"); }

std::string unescaped(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const Unescaped escape = read_escapes(text, /*last=*/true).readings.value_or(std::array<Unescaped, 2>()).front();
    result += escape.size > 0 ? escape.plain : text.substr(0, 1);
    text.remove_prefix(std::max<std::size_t>(escape.size, 1));
  }
  return result;
}

std::set<std::string> text_spellings(std::string_view real) {
  std::string in_form(real);
  std::ranges::replace(in_form, ' ', '+');
  std::string flattened_in_form(real);
  std::ranges::replace_if(flattened_in_form, is_white, '+');
  return {
      std::string(without_margins(real)),  // As it is at the end of a header.
      in_form,
      flattened_in_form,
      read_as_latin1(real),
      // An origin may undo what seem to be escapes of its own.
      percent_decoded(real),
      unescaped(real),
  };
}

// The digits that the text alone decides, when `shift` other bytes come before it in their group of three.
std::string base64_core(std::string_view text, std::size_t shift, base64::Alphabet alphabet) {
  const std::size_t first = (shift * 8 + 5) / 6;
  const std::size_t end = (shift + text.size()) * 8 / 6;
  return base64::encode(std::string(shift, '\0').append(text), alphabet).substr(first, end - first);
}

// The encodings of a text, always in the same order.
std::vector<std::string> encodings_of(std::string_view text) {
  const std::span bytes(reinterpret_cast<const std::uint8_t*>(text.data()), text.size());
  std::vector<std::string> encodings = {
      fmt::format("{:02x}", fmt::join(bytes, "")), fmt::format("{:02X}", fmt::join(bytes, "")),
      fmt::format("{}", fmt::join(text, std::string_view("\0", 1))),  // ASCII in UTF-16, of either byte order.
  };
  // We ourselves put it into a Basic login, after a user name of the client's choice.
  for (const auto alphabet : {base64::Alphabet::standard, base64::Alphabet::url}) {
    for (std::size_t shift = 0; shift < 3; ++shift) encodings.push_back(base64_core(text, shift, alphabet));
  }
  return encodings;
}

}  // namespace

void add_spellings(std::vector<Dictionary::Entry>& entries, std::string_view real, std::string_view sentinel) {
  if (real.size() < shortest_hidden_secret) return;
  entries.push_back({std::string(real), std::string(sentinel)});
  std::set<std::string> known = {std::string(real)};
  const auto add = [&](const std::string& from, std::string_view to) {
    if (from.size() >= shortest_hidden_secret && known.insert(from).second)
      entries.push_back({from, std::string(to), /*is_variant=*/true});
  };
  const auto add_text = [&](const std::string& text) {
    add(text, sentinel);
    for (const bool keeps_empty_lines : {true, false}) add(without_gaps(text, keeps_empty_lines), sentinel);
  };
  add_text(std::string(real));
  if (real.size() > longest_respelt) return;
  std::ranges::for_each(text_spellings(real), add_text);
  for (const std::string_view text : std::set{real, without_margins(real)}) {
    if (text.size() < shortest_hidden_secret) continue;
    const std::vector<std::string> from = encodings_of(text);
    const std::vector<std::string> to = encodings_of(fitted(sentinel, text.size()));
    for (std::size_t at = 0; at < from.size(); ++at) add(from[at], to[at]);
  }
}

void add_spellings(std::vector<Dictionary::Entry>& entries, std::string_view real) {
  add_spellings(entries, real, fitted("", real.size()));
}

}  // namespace srt
