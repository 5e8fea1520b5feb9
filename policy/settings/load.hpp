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
inline constexpr std::size_t max_proxy_settings_size = 128 * mib;  // For a file with a great many workloads.

// Who reads the settings. The launcher's document comes back with the two host lists, denyRead, allowWrite and
// denyWrite, empty where they were missing.
enum class Program : std::uint8_t { launcher, proxy };

// Under a shared proxy, TLS may be terminated for settings that do not ask for it.
enum class Tls : std::uint8_t { as_settings_say, terminated };

// A value, or an item of a list, in settings that were combined from several.
struct Contribution {
  std::string key;      // Dotted.
  std::string value;    // As text, or else as JSON.
  std::string profile;  // Empty for the settings file itself.
};

struct LoadedSettings {
  Settings settings;
  json::Value document;                     // What was read, as JSON whatever its format.
  std::vector<std::string> warnings;        // One line each, naming the source and the key.
  std::vector<Contribution> contributions;  // Empty unless there are profiles.
};

// An error has one line for each problem, naming the source and the dotted key. The launcher needs `network` and
// `filesystem` here, so that a fragment sent as an update cannot replace the whole.
[[nodiscard]] Result<LoadedSettings> read_settings(json::Value document, std::string_view source, Program program,
                                                   Tls tls = Tls::as_settings_say);

// The same from the bytes of a file, which is YAML if `file_name` ends in .yaml or .yml, and else JSON. For the
// launcher, a file may leave out any section.
[[nodiscard]] Result<LoadedSettings> parse_settings(std::string_view bytes, std::string_view file_name,
                                                    Program program);

// Checks each key of a document that is to be combined with others, and returns the warnings.
[[nodiscard]] Result<std::vector<std::string>> check_part(json::Value document, std::string_view source,
                                                          Program program);

// As read_settings(), but the launcher needs no section.
[[nodiscard]] Result<LoadedSettings> read_whole_file(json::Value document, std::string_view source, Program program,
                                                     Tls tls);

// Only the first step of parse_settings().
[[nodiscard]] Result<json::Value> parse_document(std::string_view bytes, std::string_view file_name);

// One workload from the admin API, for a proxy with these settings. `warnings` gains what is only warned of.
[[nodiscard]] Result<WorkloadSettings> read_workload(const json::Value& document, const Settings& surroundings,
                                                     std::vector<std::string>& warnings);

using FileReader = Result<std::string>(const std::string& path, std::size_t limit);

[[nodiscard]] Result<json::Value> load_document(const std::string& path, FileReader& read, Program program);

// Has the file read first.
[[nodiscard]] Result<LoadedSettings> load_settings(const std::string& path, FileReader& read, Program program);

}  // namespace srt
