#include "policy/credentials/aws_profiles.hpp"

#include <algorithm>
#include <string>

#include "base/text.hpp"

namespace srt {
namespace {

std::string letters_of(std::string_view name) {
  std::string letters = lowered(name);
  std::erase_if(letters, [](char c) { return c == '_' || c == '-'; });
  return letters;
}

std::string_view take_key_or_value(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(around_keys_and_values), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(around_keys_and_values));
  text.remove_prefix(word.size());
  return word;
}

// Null for any other key.
std::string_view AwsProfile::* member_for(std::string_view key) {
  const std::string letters = letters_of(key);
  if (letters.contains("secretaccesskey")) return &AwsProfile::secret;
  if (letters.contains("accesskeyid")) return &AwsProfile::id;
  return letters.contains("sessiontoken") ? &AwsProfile::session_token : nullptr;
}

}  // namespace

bool mentions_aws_secret_key(std::string_view text) { return member_for(text) == &AwsProfile::secret; }

std::vector<AwsProfile> aws_profiles_in(std::string_view text) {
  std::vector<AwsProfile> profiles(1);
  while (!text.empty()) {
    const std::string_view word = take_key_or_value(text);
    const auto member = member_for(word);
    const bool repeats = member != nullptr && !(profiles.back().*member).empty();
    if (word.starts_with('#') || word.starts_with(';')) {
      take_until(text, '\n');
      continue;
    }
    if (repeats || word.starts_with('[') || word.contains('{')) profiles.emplace_back();
    if (member != nullptr) profiles.back().*member = take_key_or_value(text);
  }
  std::erase_if(profiles, [](const AwsProfile& profile) { return profile.secret.empty(); });
  return profiles;
}

}  // namespace srt
