#include "policy/credentials/spellings.hpp"

#include <algorithm>
#include <set>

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
constexpr std::size_t longest_escape_end = std::string_view("u0000").size();

std::string with_backslashes_before(std::string_view text, std::string_view escaped) {
  std::string result;
  for (const char c : text) {
    if (escaped.contains(c)) result += '\\';
    result += c;
  }
  return result;
}

// Gson and .NET write some punctuation as \u and four digits.
std::string with_code_points_for(std::string_view text, std::string_view escaped, fmt::format_string<int> form) {
  std::string result;
  for (const char c : text) result += escaped.contains(c) ? fmt::format(form, int{c}) : std::string(1, c);
  return result;
}

// As a server writes a header that it took for Latin-1.
std::string read_as_latin1(std::string_view text) {
  std::string result;
  for (const char c : text) append_utf8(result, static_cast<unsigned char>(c));
  return result;
}

std::set<std::string> text_spellings(std::string_view real) {
  std::string in_form(real);
  std::ranges::replace(in_form, ' ', '+');
  const auto is_unreserved = [](char c) { return is_alnum(c) || std::string_view("-._~").contains(c); };
  return {
      std::string(trimmed(real)),  // As it is at the end of a header.
      // A client can put the start of an escape before it, which then takes in its first characters.
      std::string(real.substr(std::min(longest_escape_end, real.size() - shortest_hidden_secret))),
      in_form,
      read_as_latin1(real),
      percent_decoded(real),  // What is left of it in JSON, if it seems to hold a URL's escape.
      // These are what is left of a URL in a URL, or of JSON in JSON.
      percent_encoded(real, is_unreserved),
      percent_encoded(real, [&](char c) { return is_unreserved(c) || c == '/'; }),
      with_code_points_for(with_backslashes_before(real, "\"\\"), "<>&='", "\\u{:04x}"),
      with_code_points_for(with_backslashes_before(real, "\\"), "<>&+'`\"", "\\u{:04X}"),
      with_backslashes_before(real, "\"\\"),
      with_backslashes_before(real, "\"\\/"),
  };
}

// The digits that the text alone decides, when `shift` other bytes come before it in their group of three.
std::string base64_core(std::string_view text, std::size_t shift) {
  const std::size_t first = (shift * 8 + 5) / 6;
  const std::size_t end = (shift + text.size()) * 8 / 6;
  return base64::encode(std::string(shift, '\0').append(text)).substr(first, end - first);
}

}  // namespace

void add_spellings(std::vector<Dictionary::Entry>& entries, std::string_view real, std::string_view sentinel) {
  if (real.size() < shortest_hidden_secret) return;
  entries.push_back({std::string(real), std::string(sentinel)});
  if (real.size() > longest_respelt) return;
  for (const std::string& spelling : text_spellings(real)) {
    if (spelling == real || spelling.size() < shortest_hidden_secret) continue;
    entries.push_back({spelling, std::string(sentinel), /*is_variant=*/true});
  }
  // We ourselves put it into a Basic login, after a user name of the client's choice.
  const std::string of_equal_size = fitted(sentinel, real.size());
  for (std::size_t shift = 0; shift < 3; ++shift) {
    entries.push_back({base64_core(real, shift), base64_core(of_equal_size, shift)});
  }
}

void add_spellings(std::vector<Dictionary::Entry>& entries, std::string_view real) {
  add_spellings(entries, real, fitted("", real.size()));
}

}  // namespace srt
