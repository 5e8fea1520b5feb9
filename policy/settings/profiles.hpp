#pragma once

#include <optional>

#include "policy/settings/load.hpp"

namespace srt {

// Where settings come from: a file, and the profiles that it or the command line names.
struct SettingsSources {
  std::optional<std::string> file;
  std::vector<std::string> profiles;
  std::string home;               // These two are empty if there is none.
  std::string profile_directory;  // Of the user's own.
};

// Each profile counts once, before whatever names it, and the file comes last.
[[nodiscard]] Result<LoadedSettings> load_with_profiles(const SettingsSources& sources, FileReader& read,
                                                        Program program, Tls tls = Tls::as_settings_say);

// The files that a load of these would read, as far as they can be read now.
[[nodiscard]] std::vector<std::string> with_what_they_extend(std::vector<std::string> files, const std::string& home,
                                                             FileReader& read);

}  // namespace srt
