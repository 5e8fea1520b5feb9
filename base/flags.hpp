#pragma once

#include <getopt.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"

// One table gives a program both its options and their help, so none can be hidden.
namespace srt {

struct Flag {
  const char* name;        // Without the dashes; empty if it has only a letter.
  std::string_view value;  // What the help calls it; empty if it takes none.
  std::string_view help;
  char letter = 0;
  bool takes_any_text = false;  // Otherwise an option in place of the value means that the value was forgotten.

  [[nodiscard]] std::string spelling() const;
};

// A line for each.
[[nodiscard]] std::string help_for(std::span<const Flag> flags);

// Goes through a command line in order. No error quotes a value, which may hold a password.
class FlagReader {
 public:
  struct Item {
    std::optional<std::size_t> flag;  // Its place in the table; none for an operand.
    std::string_view value;
    std::size_t position = 0;  // In `argv`.
  };

  // `argv` starts with the name of the program. Only one reader can be in use at a time.
  FlagReader(std::span<char* const> argv, std::span<const Flag> flags);

  [[nodiscard]] bool at_end();
  [[nodiscard]] Result<Item> next();

 private:
  [[nodiscard]] const Flag* find(std::string_view name) const;
  [[nodiscard]] std::unexpected<Error> unknown(std::string_view word, char letter = 0) const;
  [[nodiscard]] Result<Item> take_option(std::string_view word);

  std::span<char* const> argv_;
  std::span<const Flag> flags_;
  std::vector<option> table_;
  std::string letters_ = "+:";  // No reordering, and no messages of getopt's.
  std::size_t position_ = 1;
  bool past_options_ = false;
};

// The flags of a table whose rows each have one.
[[nodiscard]] std::vector<Flag> flags_of(const auto& rows) {
  std::vector<Flag> flags;
  flags.reserve(rows.size());
  for (const auto& row : rows) flags.push_back(row.flag);
  return flags;
}

}  // namespace srt
