#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "policy/ip_address.hpp"
#include "policy/settings/credentials.hpp"
#include "policy/settings/network.hpp"

// The keys that only srt-proxy takes.
namespace srt {

inline constexpr std::size_t max_workloads = 1'000'000;  // In the file, and as many again from the admin API.

// Names become label values and words in log lines.
constexpr bool is_name(std::string_view text) {
  const auto allowed = [](char c) { return is_alnum(c) || c == '-' || c == '_' || c == '.'; };
  return !text.empty() && text.size() <= 64 && std::ranges::all_of(text, allowed);
}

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
  std::optional<std::vector<std::string>>
      administrators;  // If it serves the admin API: the names of their certificates.
  bool is_gateway = false;
  bool is_for_dns = false;
};

// A claim must have one of these values, or begin with one that ends in `*`.
struct ClaimCondition {
  std::vector<std::string> path;  // The claim's name, and the names within it.
  std::vector<std::string> values;

  [[nodiscard]] bool is_exact() const {
    return std::ranges::none_of(values, [](const std::string& value) { return value.ends_with('*'); });
  }
  bool operator==(const ClaimCondition&) const = default;
};

struct TokenSettings {
  std::string jwks_path;
  std::string issuer;
  std::string audience;
  std::vector<ClaimCondition> claims;  // In the order of their paths.
};

struct DeciderSettings {
  std::string command;  // Exactly one of these two is not empty.
  std::string socket_path;
  bool allow_upgrades = false;
  bool plaintext_header_set = false;
};

// A client must meet every condition that is there.
struct MatchSettings {
  std::vector<std::string> listeners;
  std::vector<IpRange> sources;
  std::vector<std::string> client_names;
  std::vector<std::uint32_t> user_ids;  // Of launchers.
  std::optional<std::string> user;
  std::optional<std::string> password_hash;  // `sha256:` and 64 digits in lower case.
  std::shared_ptr<const TokenSettings> token;
};

// What is absent has the proxy's default.
struct WorkloadLimitSettings {
  std::optional<int> connections;
  std::optional<int> new_connections_per_second;
  std::optional<int> buffered_bytes;
  std::optional<std::chrono::milliseconds> idle_timeout;
  std::optional<std::uint64_t> upload_bytes;
  std::optional<std::chrono::milliseconds> upload_period;
  std::optional<std::uint64_t> bytes_per_second;
  std::optional<std::uint64_t> request_body_bytes;
};

struct LimitSettings : WorkloadLimitSettings {
  std::optional<int> attachments_per_user;
  std::optional<int> head_bytes;
  std::optional<std::chrono::milliseconds> head_timeout;
  std::optional<std::chrono::milliseconds> keep_alive_timeout;
  std::optional<std::chrono::milliseconds> drain_delay;
  std::optional<std::chrono::milliseconds> drain_timeout;
  std::optional<std::chrono::milliseconds> upgrade_timeout;
};

// Or a template, which has no `match` and no template of its own.
struct WorkloadSettings {
  std::string name;
  MatchSettings match;
  NetworkSettings network;
  CredentialSettings credentials;
  WorkloadLimitSettings limits;
  std::optional<Enforcement> mode;
  std::string template_name;
  std::map<std::string, std::string> labels;
  std::optional<DeciderSettings> decider;
  std::string network_text;  // As JSON, which tells whether it has changed. Empty if it is not given.
  std::optional<std::chrono::seconds> time_to_live;  // Only from the admin API.
};

}  // namespace srt
