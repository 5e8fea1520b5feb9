#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/host_pattern.hpp"

// What a launcher tells its proxy about the values that it masked. Nothing here may reach a log or an error.
namespace srt {

struct Secret {
  std::string sentinel;
  std::string real;
};

// The secrets of one entry of the settings.
struct MaskedEntry {
  std::optional<std::vector<HostPattern>> hosts;  // If absent, the hosts of allowedDomains at launch.
  std::vector<Secret> secrets;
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
