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
    if (::fnmatch(pattern.c_str(), entry.name.c_str(), 0) == 0) paths.insert(join(start.path, entry.name));
  }
  return paths;
}

}  // namespace

Result<std::vector<std::string>> devices_for(const RankedLists& ranked, const CredentialSettings& credentials,
                                             const Caller& caller, const Files& files) {
  PathSet devices;
  for (const PathEntry& entry : ranked.lists.allow_write) {
    if (!entry.text.starts_with("/dev/")) continue;
    auto readings = read_entry(entry, Effect::allow, caller, files);
    if (!readings) return failure_of(readings);
    devices.merge(named_by(*readings, files));
  }
  std::erase_if(devices,
                [&](const std::string& path) { return is_provided(path) || !files.is_character_device(path); });
  if (devices.empty()) return {};
  const PathRules rules = rules_as_listed(ranked, credentials, caller, files);
  std::erase_if(devices, [&](const std::string& path) { return rules.access(path) != Access::writable; });
  return std::vector(devices.begin(), devices.end());
}

}  // namespace srt::launcher
