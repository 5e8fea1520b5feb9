#pragma once

#include <map>
#include <string>
#include <vector>

#include "policy/settings/appliance.hpp"
#include "policy/settings/credentials.hpp"
#include "policy/settings/network.hpp"

// The settings file as plain, validated data. srt-settings(5) says what each key means.
namespace srt {

struct PathEntry {
  std::string text;
  bool literal = false;  // Never a pattern.
  std::string profile;   // That it came from, if any.

  // Any other profile goes by its path.
  [[nodiscard]] bool is_shipped() const { return !profile.empty() && !profile.contains('/'); }
};

struct FilesystemSettings {
  std::vector<PathEntry> deny_read;
  std::vector<PathEntry> allow_read;
  std::vector<PathEntry> allow_write;
  std::vector<PathEntry> deny_write;
  std::vector<PathEntry> scratch;
  std::vector<std::string> create;
  std::int64_t scratch_bytes = std::int64_t{4} << 30;
  std::vector<std::string> unprotect;  // See protected_names.hpp.
  std::optional<bool> broker;          // If absent, wherever it can run.
  bool allow_git_config = false;
  bool default_allow = false;  // As it takes effect: false beside an explicit `"disabled": false`.
  bool disabled = false;
};

struct EnvironmentSettings {
  std::optional<std::vector<std::string>> allow;  // These two are patterns for the names of what is inherited.
  std::vector<std::string> deny;
  std::map<std::string, std::string> set;
};

struct Settings {
  NetworkSettings network;
  FilesystemSettings filesystem;
  CredentialSettings credentials;
  std::map<std::string, std::vector<std::string>> ignore_violations;
  std::vector<std::string> git_safe_directories;
  bool git_allows_commits = false;
  EnvironmentSettings environment;
  std::vector<ListenerSettings> listeners;
  std::vector<WorkloadSettings> workloads;
  std::vector<WorkloadSettings> templates;
  bool has_workloads = false;  // Either of those two keys is given, even if it is empty.
  std::string network_text;    // As a workload's. Only for the proxy.
  LimitSettings limits;
  Enforcement mode = Enforcement::enforce;
  int mandatory_deny_search_depth = 3;
  bool enable_weaker_nested_sandbox = false;
  bool allow_nested_user_namespaces = false;

  std::vector<std::string> profile_files;  // That it was read from, besides the file itself.
  bool listens_beyond_loopback = false;    // By the proxy's flags or inherited sockets, which the file does not show.
};

}  // namespace srt
