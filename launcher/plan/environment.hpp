#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "policy/settings/settings.hpp"

namespace srt::launcher {

inline constexpr std::size_t max_safe_directories = 1024;

using Environment = std::vector<std::string>;  // NAME=value

[[nodiscard]] std::optional<std::string_view> find_variable(const Environment& environment, std::string_view name);
void set_variable(Environment& environment, std::string_view name, std::string_view value);
void unset_variable(Environment& environment, std::string_view name);

// Unsets the variables that the settings deny, or do not allow. One that is masked is the credential planner's.
void filter_variables(Environment& environment, const Settings& settings);
[[nodiscard]] Result<> set_variables(Environment& environment, const EnvironmentSettings& settings,
                                     std::string_view home);

struct EnvironmentChanges {
  std::optional<std::string> temporary_directory;
  std::span<const std::string> git_safe_directories;
  bool has_trust_bundle = false;
  std::vector<std::string> parent_logins;  // No variable that holds one is inherited.
};

// Whether command_environment() would keep a proxy's password from the command.
[[nodiscard]] bool has_proxy_login(const Environment& environment);

[[nodiscard]] Result<Environment> command_environment(Environment inherited, const EnvironmentChanges& changes);

}  // namespace srt::launcher
