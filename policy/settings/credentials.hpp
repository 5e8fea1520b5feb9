#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "policy/host_pattern.hpp"

namespace srt {

// The parts of a request in which a sentinel is replaced by its secret.
struct InjectInto {
  bool headers = true;
  bool body = false;
};

// A file or a variable that holds a secret.
struct CredentialEntry {
  enum class Mode : std::uint8_t { deny, mask };
  enum class OnNoMatch : std::uint8_t { warn, deny, error };
  enum class Decode : std::uint8_t { none, jwt };

  std::string name;  // The file's path, or the variable's name.
  Mode mode = Mode::deny;
  std::optional<std::string> extract;  // Regex::compile() takes it.
  OnNoMatch on_extract_no_match = OnNoMatch::deny;
  Decode decode = Decode::none;
  std::vector<std::string> mask_claims;
  std::optional<std::vector<HostPattern>> inject_hosts;  // If absent, see default_inject_hosts().
  InjectInto inject_into;
  bool mask_duplicates = false;  // Files only.
  bool stable_sentinel = false;
};

struct AwsPair {
  std::string access_key_id_var;
  std::string secret_access_key_var;
  std::optional<std::string> session_token_var;
};

// What becomes of each kind of AWS request that cannot be signed again.
struct Sigv4Settings {
  enum class Action : std::uint8_t { deny, passthrough };

  Action streaming = Action::deny;
  Action presigned = Action::deny;
  Action sigv4a = Action::deny;
};

// A secret of the proxy's own, which it adds to requests.
struct InjectEntry {
  enum class Placement : std::uint8_t { bearer, basic, header, placeholder };

  std::vector<HostPattern> hosts;
  std::optional<std::string> file;  // Exactly one of these three.
  std::optional<std::string> variable;
  std::optional<std::string> value;
  Placement placement = Placement::bearer;
  std::string user;  // Each of these three only for its own placement.
  std::string header;
  std::string placeholder;
  InjectInto inject_into;  // Only for a placeholder.
};

struct CredentialSettings {
  std::vector<CredentialEntry> files;
  std::vector<CredentialEntry> env_vars;
  bool allow_plaintext_inject = false;
  std::vector<AwsPair> aws_pairs;
  Sigv4Settings sigv4;
  std::vector<InjectEntry> inject;
};

// Those that a launcher denies or masks.
[[nodiscard]] inline bool has_entries(const CredentialSettings& credentials) {
  return !credentials.files.empty() || !credentials.env_vars.empty();
}

}  // namespace srt
