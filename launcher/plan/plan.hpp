#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/json.hpp"
#include "launcher/plan/file_plan.hpp"
#include "policy/credentials/mask.hpp"
#include "policy/settings/settings.hpp"

// What a sandbox is to be, as plain data that names no kernel feature.
namespace srt::launcher {

inline constexpr std::uint16_t http_port = 3128;
inline constexpr std::uint16_t socks_port = 1080;
// The command could not listen on these two anyway, as they are below 1024.
inline constexpr std::uint16_t dns_port = 53;
inline constexpr std::uint16_t redirect_port = 1021;
inline constexpr std::string_view default_temporary_directory = "/tmp/claude";
inline constexpr std::string_view relay_alias = "/dev/srt-launch";

// These are in the sandbox's own /dev, which no rule affects, the command cannot change and no exit leaves behind.
inline constexpr std::string_view trust_bundle_path = "/dev/srt-ca-bundle.pem";
inline constexpr std::string_view java_trust_store_path = "/dev/srt-ca-bundle.jks";
inline constexpr std::string_view browser_policy_path = "/dev/srt-ca-policy.json";
inline constexpr std::array trust_paths{trust_bundle_path, java_trust_store_path, browser_policy_path};

// A proxy that is running already, under an operator's policy.
struct SharedProxy {
  std::string socket;
  bool lends_policy = false;  // Our network settings do not narrow its own.
  bool is_greeted = false;    // Otherwise it is dialled at the first connection, and these two are taken to be false.
  bool terminates_tls = false;
  bool wants_writes = false;
};

// A server in the sandbox, and the port of the host's loopback that leads to it.
struct PublishedPort {
  std::uint16_t on_host;
  std::uint16_t inside;
};

// The circumstances of a launch. All paths are absolute, or empty if there is no such thing.
struct Caller {
  std::string directory;
  std::string home;
  std::vector<std::string> environment;  // NAME=value
  bool is_root = false;
  std::vector<std::string> settings_files;  // The default one, then the one in use if that is another.
  std::string profile_directory;            // Of the user's own.
  std::vector<std::string> profile_files;   // That this launch or another would read.
  std::vector<std::string> projects;        // Where names are protected, besides `directory`.
  std::vector<std::string> guarded_files;   // An embedding program's, which are as precious as our own.
  std::vector<std::string> secret_files;
  std::string sentinel_key_file;
  std::vector<std::string> login_files;  // The settings files and profiles that hold the login of a parent proxy.
  std::string violations_file;
  bool violations_file_is_pipe = false;
  std::string control_file;
  std::string launcher_program;
  std::string proxy_program;
  std::string machine_name;
  std::string broker_obstacle;  // Why this machine cannot have the broker, if it cannot.
  std::optional<SharedProxy> shared_proxy;
  std::vector<PublishedPort> published;
};

enum class ReadFailure : std::uint8_t { unreadable, not_regular, too_large };

// What masking needs from the host, and so does replacing a file with an edited copy. The path is free of links.
struct SecretSource {
  std::function<std::expected<std::string, ReadFailure>(const std::string& path, std::size_t limit)> read;
  Random random;
  std::string key;  // Unless it is empty, sentinels follow from it and not from `random`.
};

struct Termination {
  std::string ca_certificate;  // Both empty if the proxy is to make an authority.
  std::string ca_key;
  std::vector<std::string> extra_roots;  // For the command alone to trust.
};

struct MitmSocket {
  enum class Reach : std::uint8_t {
    by_name,
    pinned,  // Only the socket that is there at launch. The path is free of links.
    never,
  };
  std::string path;
  Reach reach = Reach::by_name;
};

// The proxy runs in "/", so all these paths are absolute.
struct ProxyPlan {
  std::optional<SharedProxy> shared;  // If so, `program` is run only for published ports.
  std::string program;
  std::vector<std::string> environment;
  bool speaks_tls = false;
  bool starts_at_once = false;             // Otherwise at the first connection.
  std::vector<std::string> trusted_files;  // Roots that the caller's variables add to the system's.
  std::vector<std::string> secret_files;
  std::optional<Termination> termination;
  std::optional<MitmSocket> mitm_socket;
  json::Object credential_options;
  Secrets secrets;

  [[nodiscard]] bool wants_writes() const { return shared && shared->wants_writes; }
};

// Shown read-only under that very name, even if the host has a link there.
struct ReplacedFile {
  std::string path;  // Its directory is free of links.
  std::string content;
};

struct NetworkPlan {
  enum class Transparency : std::uint8_t { off, if_possible, required };

  Transparency transparency = Transparency::off;
  std::vector<ReplacedFile> resolver_files;  // Only for a network that does turn out transparent.
  std::vector<ReplacedFile> relay_files;     // These lead ssh to the proxy in one that does not.
  std::string relay;                         // The launcher, as the command finds it.
  std::vector<std::uint16_t> local_ports;
  std::vector<PublishedPort> published;
};

// A program of ours in the sandbox's /dev.
struct Script {
  std::string path;  // Its directory is made, but not the one above.
  std::string content;
};

struct Plan {
  FilePlan files;
  std::string directory;
  std::vector<std::string> environment;
  std::string aliased_relay;  // A program to show at `relay_alias`, when the command could not use its real path.
  Script ssh_for_git;

  bool any_unix_socket = false;
  std::vector<std::string> unix_sockets;  // The host's sockets at or below these may be reached.
  bool nested_user_namespaces = false;
  bool may_show_host_processes = false;

  NetworkPlan network;
  ProxyPlan proxy;

  std::vector<std::string> warnings;
};

[[nodiscard]] inline bool confines_writes(const FilesystemSettings& settings) {
  return !settings.disabled && !settings.default_allow;
}

[[nodiscard]] Result<Plan> make_plan(const Settings& settings, const Caller& caller, const Files& host,
                                     const SecretSource& secrets = {});

}  // namespace srt::launcher
