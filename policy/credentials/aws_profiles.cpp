#include "policy/credentials/aws_profiles.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include "base/text.hpp"

namespace srt {
namespace {

using std::string_view_literals::operator""sv;

std::string letters_of(std::string_view name) {
  std::string letters = lowered(name);
  std::erase_if(letters, [](char c) { return !is_alnum(c); });
  return letters;
}

// Empty at the end of the line.
std::string_view take_key_or_value(std::string_view& line) {
  line.remove_prefix(std::min(line.find_first_not_of(around_keys_and_values), line.size()));
  const std::string_view word = line.substr(0, line.find_first_of(around_keys_and_values));
  line.remove_prefix(word.size());
  return word;
}

struct AwsKeyName {
  std::string_view AwsProfile::* member;
  std::string family;  // The rest of the name, such as the `ses` of SES_ACCESS_KEY_ID.
};

std::optional<AwsKeyName> aws_key_name(std::string_view key) {
  std::string letters = letters_of(key);
  if (letters.starts_with("aws")) letters.erase(0, 3);
  for (const auto& [name, member] :
       {std::pair("secretaccesskey"sv, &AwsProfile::secret), std::pair("accesskeyid"sv, &AwsProfile::id),
        std::pair("sessiontoken"sv, &AwsProfile::session_token)}) {
    if (letters.contains(name)) return AwsKeyName{member, std::move(letters.erase(letters.find(name), name.size()))};
  }
  return std::nullopt;
}

class ProfileReader {
 public:
  void read_line(std::string_view line) {
    if (!line.starts_with(' ')) key_.reset();
    if (trimmed(line).starts_with('[')) in_section_.clear();
    while (!line.empty()) {
      const std::string_view word = take_key_or_value(line);
      if (word.starts_with('#') || word.starts_with(';')) return;
      if (word.starts_with('{')) in_section_.clear();
      auto name = aws_key_name(word);
      if (!name && !word.empty() && key_) add(*key_, word);
      if (!word.empty()) key_ = std::move(name);
    }
  }

  std::vector<AwsProfile> profiles;

 private:
  void add(const AwsKeyName& name, std::string_view value) {
    std::size_t& at = in_section_.try_emplace(name.family, profiles.size()).first->second;
    if (at < profiles.size() && !(profiles[at].*name.member).empty()) at = profiles.size();
    if (at == profiles.size()) profiles.emplace_back();
    profiles[at].*name.member = value;
  }

  std::optional<AwsKeyName> key_;                  // Whose value is due, which in YAML may be on the next line.
  std::map<std::string, std::size_t> in_section_;  // Positions in `profiles`, by family.
};

}  // namespace

bool mentions_aws_secret_key(std::string_view text) { return letters_of(text).contains("secretaccesskey"); }

std::vector<AwsProfile> aws_profiles_in(std::string_view text) {
  ProfileReader reader;
  while (!text.empty()) reader.read_line(take_until(text, '\n'));
  std::erase_if(reader.profiles, [](const AwsProfile& profile) { return profile.secret.empty(); });
  return std::move(reader.profiles);
}

}  // namespace srt
