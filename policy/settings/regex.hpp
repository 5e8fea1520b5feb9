#pragma once

#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/units.hpp"

struct pcre2_real_code_8;

namespace srt {

// An ECMAScript regular expression, run by PCRE2 on UTF-8.
// Unlike ECMAScript, it needs each branch of a lookbehind to have a fixed length.
class Regex {
 public:
  static constexpr std::size_t max_source_size = 8 * kib;

  // Both are views into the subject.
  struct Match {
    std::string_view whole;
    std::optional<std::string_view> first_group;  // Absent if it took no part.
  };

  // What `^` and `$` are the ends of.
  enum class Anchors : std::uint8_t { text, lines };

  // The error does not quote `source`.
  [[nodiscard]] static Result<Regex> compile(std::string_view source, Anchors anchors = Anchors::text);

  [[nodiscard]] std::size_t group_count() const;

  // No match takes in a byte that is not UTF-8. Fails rather than backtrack without bound.
  [[nodiscard]] Result<std::vector<Match>> find_all(std::string_view subject) const;

 private:
  struct Free {
    void operator()(pcre2_real_code_8* code) const;
  };

  explicit Regex(pcre2_real_code_8* code) : code_(code) {}

  [[nodiscard]] Result<> add_matches(std::string_view subject, std::uint32_t options,
                                     std::vector<Match>& matches) const;

  std::unique_ptr<pcre2_real_code_8, Free> code_;
};

}  // namespace srt
