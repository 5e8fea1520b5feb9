#include "policy/settings/regex.hpp"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>

#include "base/text.hpp"
#include "base/utf8.hpp"

namespace srt {
namespace {

constexpr std::uint32_t max_match_steps = 10'000'000;
constexpr std::uint32_t max_match_heap_kib = 64 * kib;

// ECMAScript's \s, \S and dot.
constexpr std::string_view white_space = R"(\t-\r \xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff)";
constexpr std::string_view other_than_space =
    R"(\x00-\x08\x0e-\x1f!-\x9f\xa1-\u167f\u1681-\u1fff\u200b-\u2027\u202a-\u202e)"
    R"(\u2030-\u205e\u2060-\u2fff\u3001-\ufefe\uff00-)"
    "\U0010ffff";
constexpr std::string_view dot = R"([^\n\r\u2028\u2029])";

bool starts_with_set_escape(std::string_view text) {
  return text.size() >= 2 && text[0] == '\\' && std::string_view("dsw").contains(to_lower(text[1]));
}

// The length of the `{2}`, `{2,}` or `{2,5}` that `text` starts with, else 0.
std::size_t counted_quantifier_size(std::string_view text) {
  const auto end = text.find_first_not_of("0123456789,", 1);
  if (end == std::string_view::npos || text[end] != '}' || !is_digit(text[1])) return 0;
  return std::ranges::count(text.substr(0, end), ',') <= 1 ? end + 1 : 0;
}

// Respells what the two dialects read differently, and refuses what only PCRE2 has.
class Translator {
 public:
  explicit Translator(std::string_view source) : rest_(source) {}

  Result<std::string> run() && {
    while (!rest_.empty()) {
      if (rest_.front() == '\\') {
        escape();
      } else if (in_class_) {
        class_member();
      } else if (!element()) {
        return fail("inline flags, possessive quantifiers and other Perl extensions are not ECMAScript");
      }
    }
    return std::move(out_);
  }

 private:
  void copy(std::size_t size) { replace(size, rest_.substr(0, size)); }
  void replace(std::size_t size, std::string_view with) {
    out_ += with;
    rest_.remove_prefix(std::min(size, rest_.size()));
  }

  void escape() {
    const bool is_set = starts_with_set_escape(rest_);
    const char c = rest_.size() > 1 ? rest_[1] : '\0';
    const std::string_view meaningful = in_class_ ? "bcdDfnrtuwWx" : "bBcdDfknrtuwWx";
    if (to_lower(c) == 's') {
      const auto set = c == 's' ? white_space : other_than_space;
      replace(2, in_class_ ? std::string(set) : fmt::format("[{}]", set));
    } else if (c == 'v') {
      replace(2, "\\x0b");
    } else if ((is_lower(c) || is_upper(c)) && !meaningful.contains(c)) {
      replace(2, fmt::format("\\x{:02x}", static_cast<int>(c)));
    } else {
      copy(2);
    }
    if (in_class_ && is_set && rest_.starts_with('-')) replace(1, "\\-");  // As in [\w-.], which holds no range.
  }

  void class_member() {
    const char c = rest_.front();
    in_class_ = c != ']';
    // PCRE2 would see POSIX classes, and a range in [.-\w].
    if (std::string_view("[:.=").contains(c) || (c == '-' && starts_with_set_escape(rest_.substr(1)))) out_ += '\\';
    copy(1);
  }

  bool element() {
    switch (rest_.front()) {
      case '(': return group();
      case '*':
      case '+':
      case '?': return quantifier(1);
      case '{':
        if (const auto size = counted_quantifier_size(rest_)) return quantifier(size);
        replace(1, "\\{");
        return true;
      case '.': replace(1, dot); return true;
      case '[': in_class_ = true; [[fallthrough]];
      default: copy(1); return true;
    }
  }

  bool group() {
    copy(1);
    if (!rest_.starts_with('?')) return !rest_.starts_with('*');
    copy(1);
    return !rest_.empty() && std::string_view(":=!<").contains(rest_.front()) && !rest_.starts_with("<*");
  }

  bool quantifier(std::size_t size) {
    copy(size);
    return !rest_.starts_with('+');
  }

  std::string_view rest_;
  std::string out_;
  bool in_class_ = false;
};

template <class T>
std::unique_ptr<T, void (*)(T*)> owned(T* pointer, void (*free)(T*)) {
  return {pointer, free};
}

PCRE2_SPTR bytes_of(std::string_view text) { return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data()); }

std::unexpected<Error> pcre2_failure(int code) {
  std::array<char, 256> message{};
  pcre2_get_error_message(code, reinterpret_cast<PCRE2_UCHAR*>(message.data()), message.size());
  return fail("{}", message.data());
}

}  // namespace

void Regex::Free::operator()(pcre2_code* code) const { pcre2_code_free(code); }

Result<Regex> Regex::compile(std::string_view source, Anchors anchors) {
  if (source.size() > max_source_size) return fail("longer than the limit of {} bytes", max_source_size);
  auto pattern = Translator(source).run();
  if (!pattern) return failure_of(pattern);

  const auto context = owned(pcre2_compile_context_create(nullptr), pcre2_compile_context_free);
  if (!context) return pcre2_failure(PCRE2_ERROR_NOMEMORY);
  pcre2_set_compile_extra_options(context.get(), PCRE2_EXTRA_ALLOW_SURROGATE_ESCAPES);
  pcre2_set_newline(context.get(), PCRE2_NEWLINE_ANYCRLF);
  const std::uint32_t options = PCRE2_UTF | PCRE2_ALT_BSUX | PCRE2_ALLOW_EMPTY_CLASS | PCRE2_MATCH_UNSET_BACKREF |
                                (anchors == Anchors::lines ? PCRE2_MULTILINE : PCRE2_DOLLAR_ENDONLY);
  int error = 0;
  PCRE2_SIZE offset = 0;
  auto* code = pcre2_compile(bytes_of(*pattern), pattern->size(), options, &error, &offset, context.get());
  if (code == nullptr) return pcre2_failure(error);
  return Regex(code);
}

std::size_t Regex::group_count() const {
  std::uint32_t count = 0;
  pcre2_pattern_info(code_.get(), PCRE2_INFO_CAPTURECOUNT, &count);
  return count;
}

// PCRE2 would check the rest of the subject's encoding for each match, so it is given only what is valid.
Result<std::vector<Regex::Match>> Regex::find_all(std::string_view subject) const {
  std::vector<Match> matches;
  for (std::string_view rest = subject; true;) {
    const char* start = rest.data();
    const char* end = start;
    while (!rest.empty() && take_code_point(rest)) end = rest.data();
    const std::uint32_t options =
        (start != subject.data() ? PCRE2_NOTBOL : 0) | (end != subject.end() ? PCRE2_NOTEOL : 0);
    if (auto added = add_matches({start, end}, options | PCRE2_NO_UTF_CHECK, matches); !added) return failure_of(added);
    if (end == subject.end()) return matches;
  }
}

Result<> Regex::add_matches(std::string_view subject, std::uint32_t options, std::vector<Match>& matches) const {
  const auto data = owned(pcre2_match_data_create_from_pattern(code_.get(), nullptr), pcre2_match_data_free);
  const auto limits = owned(pcre2_match_context_create(nullptr), pcre2_match_context_free);
  if (!data || !limits) return pcre2_failure(PCRE2_ERROR_NOMEMORY);
  pcre2_set_match_limit(limits.get(), max_match_steps);
  pcre2_set_heap_limit(limits.get(), max_match_heap_kib);

  for (std::string_view rest = subject; true;) {
    const int groups = pcre2_match(code_.get(), bytes_of(subject), subject.size(), subject.size() - rest.size(),
                                   options, data.get(), limits.get());
    if (groups == PCRE2_ERROR_NOMATCH) return {};
    if (groups < 0) return pcre2_failure(groups);
    const PCRE2_SIZE* spans = pcre2_get_ovector_pointer(data.get());
    Match& match = matches.emplace_back(subject.substr(spans[0], spans[1] - spans[0]));
    if (groups > 1 && spans[2] != PCRE2_UNSET) match.first_group = subject.substr(spans[2], spans[3] - spans[2]);
    rest = subject.substr(spans[1]);
    if (match.whole.empty() && rest.empty()) return {};
    if (match.whole.empty()) take_code_point(rest);
  }
}

}  // namespace srt
