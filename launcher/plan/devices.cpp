#include "launcher/plan/devices.hpp"

#include <fnmatch.h>

#include "launcher/plan/entries.hpp"
#include "launcher/rules/glob.hpp"

namespace srt::launcher {
namespace {

// The sandbox has its own of these.
bool is_provided(std::string_view path) {
  constexpr std::array<std::string_view, 13> names{"null", "zero", "full", "random", "urandom", "tty",       "console",
                                                   "ptmx", "pts",  "shm",  "fd",     "srt",     "srt-launch"};
  return std::ranges::count(names, name_of(one_deeper("/dev", path))) > 0;
}

bool matches(const std::string& pattern, const std::string& text) {
  return ::fnmatch(pattern.c_str(), text.c_str(), FNM_LEADING_DIR) == 0;
}

PathSet named_by(const Readings& readings, const Files& files) {
  const std::string& spelt = readings.path ? *readings.path : readings.patterns.back().directory;
  if (!is_within(spelt, "/dev")) return {};
  const Resolved start = resolve(files, spelt);
  if (!start.exists() || !is_within(start.path, "/dev")) return {};
  if (start.kind != Kind::directory) return {start.path};
  const std::string pattern = readings.path ? "*" : readings.patterns.back().text;
  if (pattern.contains('/') || (start.path == "/dev" && has_wildcard(pattern.substr(0, 1)))) return {};
  PathSet paths;
  for (const DirectoryEntry& entry : files.list(start.path).value_or(std::vector<DirectoryEntry>())) {
    if (matches(pattern, entry.name)) paths.insert(join(start.path, entry.name));
  }
  return paths;
}

void remove_denied(PathSet& devices, const Readings& deny, bool is_for_reading, const Files& files) {
  const std::string path = deny.path ? resolve(files, *deny.path).whole : "";
  const bool counts = deny.path && (!is_for_reading || is_within(path, "/dev"));  // An allow is more specific than "/".
  std::erase_if(devices, [&](const std::string& device) {
    const auto names_it = [&](const Readings::Pattern& each) {
      return matches(join(each.directory, each.text), device);
    };
    return (counts && is_within(device, path)) || std::ranges::any_of(deny.patterns, names_it);
  });
}

}  // namespace

Result<std::vector<std::string>> devices_for(const FilesystemSettings& lists, const Caller& caller,
                                             const Files& files) {
  PathSet devices;
  for (const PathEntry& entry : lists.allow_write) {
    auto readings = entry.text.starts_with("/dev/") ? read_entry(entry, Effect::allow, caller, files) : Readings{"/"};
    if (!readings) return failure_of(readings);
    devices.merge(named_by(*readings, files));
  }
  std::erase_if(devices,
                [&](const std::string& path) { return is_provided(path) || !files.is_character_device(path); });
  for (const auto* list : {&lists.deny_read, &lists.deny_write}) {
    for (auto entry = list->begin(); entry != list->end() && !devices.empty(); ++entry) {
      auto readings = read_entry(*entry, Effect::deny, caller, files);
      if (!readings) return failure_of(readings);
      remove_denied(devices, *readings, list == &lists.deny_read, files);
    }
  }
  return std::vector(devices.begin(), devices.end());
}

}  // namespace srt::launcher
