#pragma once

#include <map>
#include <set>

#include "base/error.hpp"
#include "ctl/dangers.hpp"

namespace srt::ctl {

// Turns the lines of a violations file into the settings that would allow what they show.
class Suggestions {
 public:
  explicit Suggestions(Places places) : places_(std::move(places)) {}

  [[nodiscard]] Result<> note(std::string_view line);
  // In YAML. A dangerous entry is a comment, as is what a rule denies on purpose. The command chose the text of them
  // all.
  [[nodiscard]] std::string settings() const;

 private:
  using Entries = std::map<std::string, std::string>;  // And why each is dangerous, if it is.

  void note_host(std::string_view target);
  void note_request(std::string_view target);
  void note_write(const std::string& path, std::string_view rule);
  [[nodiscard]] Entries hosts() const;
  [[nodiscard]] std::set<std::string> written_trees() const;
  [[nodiscard]] std::string entry_for(std::string_view path) const;

  Places places_;
  std::map<std::string, std::set<std::uint16_t>> ports_;  // By host. None for a name that was only looked up.
  Entries reads_, writes_, scratch_, unprotected_;
  std::set<std::string> written_;
  std::set<std::string> remarks_;
};

}  // namespace srt::ctl
