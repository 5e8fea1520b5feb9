#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "launcher/plan/environment.hpp"
#include "policy/settings/settings.hpp"

// The parent proxies that the settings or the caller's variables name.
namespace srt::launcher {

// Fails as the proxy would.
[[nodiscard]] Result<> check_parents(const ParentProxySettings& settings, const Environment& environment);

[[nodiscard]] bool has_https_parent(const ParentProxySettings& settings, const Environment& environment);

// The `user:password@` of each.
[[nodiscard]] std::vector<std::string> parent_logins(const ParentProxySettings& settings,
                                                     const Environment& environment);

// Whether the settings themselves are therefore a secret.
[[nodiscard]] bool holds_login(const ParentProxySettings& settings);

// Takes a name, or NAME=value.
[[nodiscard]] bool names_parent(std::string_view variable);

}  // namespace srt::launcher
