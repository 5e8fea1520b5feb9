#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "policy/ip_address.hpp"
#include "policy/settings/credentials.hpp"
#include "policy/settings/network.hpp"

// The keys that only srt-proxy takes.
namespace srt {

enum class Enforcement : std::uint8_t { enforce, report };

struct ListenerTlsSettings {
  std::string cert_path;
  std::string key_path;
  std::optional<std::string> client_ca_path;
  bool require_client_cert = false;
};

struct ListenerSettings {
  std::string name;
  std::string address;
  std::optional<ListenerTlsSettings> tls;
  std::optional<std::vector<IpRange>> proxy_protocol_from;
};

// A client must meet every condition that is there.
struct MatchSettings {
  std::vector<std::string> listeners;
  std::vector<IpRange> sources;
  std::vector<std::string> client_names;
  std::vector<std::uint32_t> user_ids;  // Of launchers.
  std::optional<std::string> user;
  std::optional<std::string> password_hash;  // `sha256:` and 64 digits in lower case.
};

// What is absent has the proxy's default.
struct WorkloadLimitSettings {
  std::optional<int> connections;
  std::optional<int> new_connections_per_second;
  std::optional<int> buffered_bytes;
  std::optional<std::chrono::milliseconds> idle_timeout;
};

struct LimitSettings : WorkloadLimitSettings {
  std::optional<int> attachments_per_user;
  std::optional<int> head_bytes;
  std::optional<std::chrono::milliseconds> head_timeout;
  std::optional<std::chrono::milliseconds> keep_alive_timeout;
  std::optional<std::chrono::milliseconds> drain_delay;
  std::optional<std::chrono::milliseconds> drain_timeout;
};

struct WorkloadSettings {
  std::string name;
  MatchSettings match;
  NetworkSettings network;
  CredentialSettings credentials;
  WorkloadLimitSettings limits;
  std::optional<Enforcement> mode;
};

}  // namespace srt
