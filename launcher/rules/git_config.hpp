#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/units.hpp"

namespace srt::launcher {

inline constexpr std::size_t max_git_config_size = 16 * mib;

struct GitConfig {
  // As `git config --list` shows it: the section and the name are in lower case, and a subsection is as written.
  struct Entry {
    std::string key;
    std::optional<std::string> value;

    [[nodiscard]] std::string_view section() const { return std::string_view(key).substr(0, key.find('.')); }
    [[nodiscard]] std::string_view name() const { return std::string_view(key).substr(key.rfind('.') + 1); }
    [[nodiscard]] bool has_subsection() const { return key.find('.') != key.rfind('.'); }
    auto operator<=>(const Entry&) const = default;
  };

  // Reads one file, and follows no include.
  [[nodiscard]] static GitConfig parse(std::string_view text);

  std::vector<Entry> entries;  // Up to the first fault.
  bool is_valid = true;        // Stricter than git in one way: it has no NUL.
};

}  // namespace srt::launcher
