#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "policy/host_pattern.hpp"
#include "policy/ip_address.hpp"

// The settings file as plain, validated data. srt-settings(5) says what each key means.
namespace srt {

struct PathEntry {
  std::string text;
  bool literal = false;  // Never a pattern.
};

struct FilesystemSettings {
  std::vector<PathEntry> deny_read;
  std::vector<PathEntry> allow_read;
  std::vector<PathEntry> allow_write;
  std::vector<PathEntry> deny_write;
  bool allow_git_config = false;
  bool default_allow = false;  // As it takes effect: false beside an explicit `"disabled": false`.
  bool disabled = false;
};

struct NetworkSettings {
  std::vector<HostPattern> allowed_domains;
  std::vector<HostPattern> denied_domains;
  std::map<std::string, std::string, std::less<>> denied_domain_reasons;
  std::vector<IpRange> denied_resolved_addresses;
  bool strict_allowlist = false;
  bool allow_all_unix_sockets = false;
  std::vector<std::string> allow_unix_sockets;
};

struct Settings {
  NetworkSettings network;
  FilesystemSettings filesystem;
  std::map<std::string, std::vector<std::string>> ignore_violations;
  std::vector<std::string> git_safe_directories;
  int mandatory_deny_search_depth = 3;
  bool enable_weaker_nested_sandbox = false;
  bool allow_nested_user_namespaces = false;
};

}  // namespace srt
