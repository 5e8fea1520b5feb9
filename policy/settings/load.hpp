#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/units.hpp"
#include "policy/settings/settings.hpp"

namespace srt {

inline constexpr std::size_t max_settings_size = 16 * mib;

// Who reads the settings: the launcher needs all five lists, and the proxy only `network`.
enum class Program : std::uint8_t { launcher, proxy };

// Under a shared proxy, TLS may be terminated for settings that do not ask for it.
enum class Tls : std::uint8_t { as_settings_say, terminated };

struct LoadedSettings {
  Settings settings;
  json::Value document;               // What was read, as JSON whatever its format.
  std::vector<std::string> warnings;  // One line each, naming the source and the key.
};

// An error has one line for each problem, naming the source and the dotted key.
[[nodiscard]] Result<LoadedSettings> read_settings(json::Value document, std::string_view source, Program program,
                                                   Tls tls = Tls::as_settings_say);

// The same from the bytes of a file, which is YAML if `file_name` ends in .yaml or .yml, and else JSON.
[[nodiscard]] Result<LoadedSettings> parse_settings(std::string_view bytes, std::string_view file_name, Program program,
                                                    Tls tls = Tls::as_settings_say);

using FileReader = Result<std::string>(const std::string& path, std::size_t limit);

// Has the file read first.
[[nodiscard]] Result<LoadedSettings> load_settings(const std::string& path, FileReader& read, Program program,
                                                   Tls tls = Tls::as_settings_say);

}  // namespace srt
