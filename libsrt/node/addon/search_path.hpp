#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <ranges>
#include <string>
#include <string_view>

namespace srt::node {

inline bool is_program(const std::string& path) {
  struct stat status{};
  return !path.contains('\0') && access(path.c_str(), X_OK) == 0 && stat(path.c_str(), &status) == 0 &&
         S_ISREG(status.st_mode);
}

// Empty if there is none. Through Node's own calls, the search takes a quarter of a wrap.
inline std::string find_program(const std::string& name, std::string_view search_path) {
  if (name.contains('/')) return is_program(name) ? name : "";
  for (const auto place : std::views::split(search_path, ':')) {
    std::string path = (place.empty() ? "." : std::string(place.begin(), place.end())) + '/' + name;
    if (is_program(path)) return path;
  }
  return "";
}

}  // namespace srt::node
