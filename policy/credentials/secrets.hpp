#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/settings/credentials.hpp"

// What a launcher tells its proxy about the values that it masked. Nothing here may reach a log or an error.
namespace srt {

// A shorter secret would occur in responses by chance, so it is not looked for there.
inline constexpr std::size_t shortest_hidden_secret = 8;

inline constexpr std::size_t longest_credential_name = 256;

struct Secret {
  std::string sentinel;
  std::string real;
  bool signs_only = false;  // An AWS secret key, which is never sent.
  bool is_escaped = false;  // The password of a URL. A client undoes its escapes when it puts it in a login.
};

// The secrets of one entry of the settings.
struct MaskedEntry {
  std::optional<std::vector<HostPattern>> hosts;  // If absent, see default_inject_hosts().
  std::vector<Secret> secrets;
  InjectInto inject_into;
  std::string name;  // For the audit log.
};

// Positions in Secrets::entries, each of an entry with exactly one secret.
struct AwsKey {
  std::size_t id = 0;
  std::size_t secret = 0;
  std::optional<std::size_t> session_token;
};

struct Secrets {
  std::vector<MaskedEntry> entries;
  std::vector<AwsKey> aws_keys;
};

}  // namespace srt
