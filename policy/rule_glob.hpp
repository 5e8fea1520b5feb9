#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace srt {

// Doubt is settled against the request: what grants is read narrowly, and what withholds broadly.
enum class Reading : std::uint8_t { narrow, broad };

// `?` and `[a-z]` are one character, `*` is a run of them, `**` any run at all and `**/` zero or more segments. Read
// narrowly, only the last two match a `/`. A percent-escape is the plain character, and case is ignored.
//
// All the ways to match advance together, so each character of the text is looked at once.
class RuleGlob {
 public:
  RuleGlob(std::string_view pattern, Reading reading);

  [[nodiscard]] bool has_wildcard() const { return !steps_.empty(); }

  // What every match holds, as loosely_caseless() spells it. The first begins the text, and may be empty.
  [[nodiscard]] std::vector<std::u32string> plain_parts() const;

  // Whether it matches all of `text`, or a start of it that is followed by one of the characters in `boundaries`.
  [[nodiscard]] bool matches(std::string_view text, std::string_view boundaries = {}) const;

 private:
  struct Range {
    char32_t first, last;
  };
  struct Step {
    enum class Kind : std::uint8_t {
      one,
      run,
      fork,  // Takes no character. The two steps after it may be left out together.
    };
    Kind kind;
    bool takes_slash;
    std::vector<Range> ranges;  // None is every character.
    bool is_plain = false;

    [[nodiscard]] bool takes(std::u32string_view cases) const;  // Of one character.
  };
  using States = std::vector<std::uint8_t>;  // For each step, and for the end, whether a match has got that far.

  void add_plain(std::string_view text);
  void add_class(std::string_view members);
  void add_stars(std::string_view& pattern, bool starts_segment);
  [[nodiscard]] char32_t fold(char32_t character) const;
  [[nodiscard]] char32_t take_folded(std::string_view& text) const;
  void spread(States& states) const;
  [[nodiscard]] bool advance(States& states, char32_t character) const;

  bool broad_;
  bool has_class_ = false;
  std::vector<char32_t> prefix_;  // What precedes the first wildcard. Most texts are turned away by this alone.
  std::vector<Step> steps_;
};

}  // namespace srt
