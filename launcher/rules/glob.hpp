#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace srt::launcher {

// Whether `name` holds `*`, `?` or brackets that form a set.
[[nodiscard]] bool has_wildcard(std::string_view name);

// Matches any number of patterns at once, for one table look-up a character: an automaton built as it is used.
class GlobSet {
 public:
  using State = std::uint32_t;
  using Tags = std::uint32_t;  // Bits of the caller's choosing, which tell it what kind of pattern matched.
  enum class Case : std::uint8_t { exact, any };

  static constexpr State dead = 0;  // Nothing matches from here on.

  static constexpr std::string_view up{"\0", 1};  // What a `..` in a pattern matches. No wildcard does.

  GlobSet();

  // Returns the state in which `pattern` alone has yet to read its first character. Patterns are numbered from 0.
  // It is preceded by `prefix`, in which nothing is a wildcard.
  [[nodiscard]] State add(std::string_view pattern, Tags tags, Case letter_case = Case::exact,
                          std::string_view prefix = {});

  [[nodiscard]] State after(State state, std::string_view text);
  [[nodiscard]] State any_of(std::span<const State> states);
  [[nodiscard]] State either(State a, State b) { return any_of(std::array{a, b}); }
  [[nodiscard]] State only(State state, Tags tags);

  [[nodiscard]] Tags matched(State state) const { return nodes_[state].matched; }
  [[nodiscard]] Tags pending(State state) const { return nodes_[state].pending; }  // What more text could match.

  // The number of a pattern with `tag` that has matched, or else of one that is pending. There must be either.
  [[nodiscard]] std::size_t pattern_with(State state, Tags tag) const;

 private:
  using Ranges = std::vector<std::pair<char32_t, char32_t>>;
  using Positions = std::vector<std::uint32_t>;  // Indexes of tokens.

  struct Token {
    // `**/` is `maybe_directories`, `across_names` and a slash; the first lets a match skip the other two.
    enum class Type : std::uint8_t { one_of, within_name, across_names, maybe_directories, end };
    Type type;
    Tags tags;
    Ranges ranges;
  };

  struct Node {
    Positions positions;
    Tags matched = 0;
    Tags pending = 0;
    std::array<State, 128> next;
  };

  State step(State state, char32_t character);
  void reach(Positions& positions, std::uint32_t position) const;
  State intern(Positions positions);

  std::vector<Token> tokens_;
  Positions ends_;  // Of each pattern.
  std::vector<Node> nodes_;
  std::map<Positions, State> states_;
};

}  // namespace srt::launcher
