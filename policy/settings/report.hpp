#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace srt::schema {

// `text` made safe for one line of a terminal or a log, and cut to `limit` characters.
[[nodiscard]] std::string printable(std::string_view text, std::size_t limit);

// Problems of one severity, as lines that name the source and the key. Past the limit they are only counted.
class Findings {
 public:
  static constexpr std::size_t limit = 100;

  Findings(std::string_view source, std::string_view plural) : source_(source), plural_(plural) {}

  void add(std::string_view key, std::string_view message);

  [[nodiscard]] bool empty() const { return lines_.empty(); }
  [[nodiscard]] bool full() const { return lines_.size() == limit; }  // Lets a caller skip costly wording.
  [[nodiscard]] std::vector<std::string> lines() const;

 private:
  std::string source_;
  std::string plural_;
  std::vector<std::string> lines_;
  std::size_t omitted_ = 0;
};

struct Report {
  explicit Report(std::string_view source) : errors(source, "errors"), warnings(source, "warnings") {}

  Findings errors;
  Findings warnings;
  std::size_t unknown_keys = 0;
};

}  // namespace srt::schema
