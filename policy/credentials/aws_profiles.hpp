#pragma once

#include <string_view>
#include <vector>

namespace srt {

// In INI, JSON and a file of variables alike.
inline constexpr std::string_view around_keys_and_values = " \t\r\n=:\"',";

// Whether the text has the name that AWS gives a secret key in a variable, a profile or JSON.
[[nodiscard]] bool mentions_aws_secret_key(std::string_view text);

// The values in one section of a credentials file, or in one JSON object. One that is absent is empty.
struct AwsProfile {
  std::string_view id;
  std::string_view secret;
  std::string_view session_token;
};

// Those that have a secret key.
[[nodiscard]] std::vector<AwsProfile> aws_profiles_in(std::string_view text);

}  // namespace srt
