#pragma once

#include <span>

#include "launcher/options.hpp"
#include "policy/settings/load.hpp"

namespace srt::launcher {

// The settings as if their file had held these entries too. An error names the option.
[[nodiscard]] Result<LoadedSettings> with_additions(LoadedSettings loaded, std::span<const Addition> additions,
                                                    Tls tls = Tls::as_settings_say);

// What applies when there is no file: everything is readable, and no host is allowed.
[[nodiscard]] json::Value empty_settings();

}  // namespace srt::launcher
