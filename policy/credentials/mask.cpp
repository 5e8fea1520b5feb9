#include "policy/credentials/mask.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <unordered_set>

#include "base/base64.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "base/utf8.hpp"
#include "policy/credentials/aws_profiles.hpp"
#include "policy/percent.hpp"
#include "policy/settings/regex.hpp"

namespace srt {
namespace {

constexpr std::string_view jwt_shape = R"((eyJ[\w-]*\.[\w-]+\.[\w-]*))";
constexpr std::string_view jwt_signature = "c3J0LWZha2U";

std::string new_sentinel(std::size_t least_size, const Random& random) {
  std::array<std::uint8_t, 16> uuid{};
  random(uuid);
  uuid[6] = (uuid[6] & 0x0f) | 0x40;  // Version 4.
  uuid[8] = (uuid[8] & 0x3f) | 0x80;
  std::string text = "fake_value_";
  for (std::size_t at = 0; at < uuid.size(); ++at) {
    text += fmt::format("{}{:02x}", at == 4 || at == 6 || at == 8 || at == 10 ? "-" : "", uuid[at]);
  }
  constexpr std::string_view alphabet = "abcdefghijklmnopqrstuvwxyz0123456789_-";
  std::vector<std::uint8_t> padding(least_size - std::min(least_size, text.size()));
  random(padding);
  for (const std::uint8_t byte : padding) text += alphabet[byte % alphabet.size()];
  return text;
}

std::optional<json::Value> read_jwt_part(std::string_view text) {
  const auto bytes = base64::decode(text.substr(0, text.find_last_not_of('=') + 1), base64::Alphabet::url);
  if (!bytes) return std::nullopt;
  auto value = json::parse(*bytes);
  return value ? std::optional(std::move(*value)) : std::nullopt;
}

std::string jwt_part(const json::Value& value) { return base64::encode(json::to_text(value), base64::Alphabet::url); }

// Replaces spans of one text, giving equal spans one sentinel.
class Masker {
 public:
  Masker(const CredentialEntry& entry, std::string_view text, const Random& random)
      : entry_(entry), text_(text), random_(random) {}

  // `span` is a view into the text. False if it overlaps one that is masked already.
  bool mask(std::string_view span) {
    const std::size_t start = span.data() - text_.data();
    const auto after = spans_.lower_bound(start);
    if (after != spans_.end() && after->first < start + span.size()) return false;
    if (after != spans_.begin() && std::prev(after)->first + std::prev(after)->second.size() > start) return false;
    const auto [known, is_new] = sentinels_.try_emplace(span);
    if (is_new) known->second = sentinel_for(span);
    if (known->second) spans_.emplace(start, span);
    if (known->second && span.contains('%') && is_password_of_url(start, span.size())) passwords_of_urls_.insert(span);
    if (mentions_aws_secret_key(word_before(start))) aws_secret_keys_.insert(span);
    return true;
  }

  Result<> mask_captures(std::string_view pattern) {
    auto matches = find_all(pattern, Regex::Anchors::text);
    if (!matches) return failure_of(matches);
    std::string_view last;
    for (const auto& [whole, group] : *matches) {
      if (!group) return fail("extract matched without its first group");
      const bool is_repeat = group->data() == last.data() && group->size() == last.size();
      if (!group->empty() && !is_repeat && !mask(*group)) return fail("the captures of extract overlap");
      last = *group;
    }
    return pattern.find_first_of("^$") != std::string_view::npos ? mask_captures_in_lines(pattern) : Result<>();
  }

  // The longest values come first. There is one pass for each length, however many values have it.
  void mask_duplicates() {
    std::map<std::size_t, std::unordered_set<std::string_view>, std::greater<>> by_size;
    for (const auto& [value, sentinel] : sentinels_) {
      if (sentinel) by_size[value.size()].insert(value);
    }
    std::set<std::string> decoded;
    for (const std::string_view password : passwords_of_urls_) decoded.insert(percent_decoded(password));
    for (const std::string& value : decoded) by_size[value.size()].insert(value);
    for (const auto& [size, values] : by_size) {
      for (const std::string_view gap : unmasked_parts()) mask_copies_in(gap, values);
    }
  }

  Masked finish() {
    if (decodes() && !has_found_token_) return {std::string(text_), {}};
    std::string result;
    std::size_t done = 0;
    for (const auto& [start, span] : spans_) {
      result.append(text_.substr(done, start - done)).append(*sentinels_.at(span));
      done = start + span.size();
    }
    for (Secret& secret : secrets_) {
      secret.signs_only = secret.signs_only || aws_secret_keys_.contains(secret.real);
      secret.is_escaped = passwords_of_urls_.contains(secret.real);
    }
    return {result.append(text_.substr(done)), std::move(secrets_)};
  }

 private:
  [[nodiscard]] bool decodes() const { return entry_.decode == CredentialEntry::Decode::jwt; }

  [[nodiscard]] Result<std::vector<Regex::Match>> find_all(std::string_view pattern, Regex::Anchors anchors) const {
    auto regex = Regex::compile(pattern, anchors);
    if (!regex) return failure_of(regex);
    auto matches = regex->find_all(without_byte_order_mark(text_));
    return matches ? std::move(matches) : fail("extract failed: {}", matches.error().message);
  }

  // Most who write `^KEY=(.*)` mean every line, but a lazy capture up to `$` means the rest of the text. Both are
  // masked.
  Result<> mask_captures_in_lines(std::string_view pattern) {
    auto matches = find_all(pattern, Regex::Anchors::lines);
    if (!matches) return failure_of(matches);
    for (const auto& [whole, group] : *matches) {
      if (group && !group->empty()) mask(*group);
    }
    return {};
  }

  // What `extract` captures is a secret even if it is no JWT, as a refresh token beside one often is.
  std::optional<std::string> sentinel_for(std::string_view real) {
    auto token = decodes() ? disguise_jwt(real) : std::nullopt;
    return token || (decodes() && !entry_.extract) ? token : disguise(real);
  }

  [[nodiscard]] std::vector<std::string_view> unmasked_parts() const {
    std::vector<std::string_view> parts;
    std::size_t done = 0;
    for (const auto& [start, span] : spans_) {
      parts.push_back(text_.substr(done, start - done));
      done = start + span.size();
    }
    parts.push_back(text_.substr(done));
    return parts;
  }

  // `values` are of one length. To hash a long one at every place would cost more than to search for each.
  void mask_copies_in(std::string_view part, const std::unordered_set<std::string_view>& values) {
    const std::size_t size = values.begin()->size();
    if (values.size() <= size) {
      for (const std::string_view value : values) {
        for (auto at = part.find(value); at != std::string_view::npos; at = part.find(value, at))
          at += mask(part.substr(at, size)) ? size : 1;
      }
      return;
    }
    for (std::size_t at = 0; at + size <= part.size();)
      at += values.contains(part.substr(at, size)) && mask(part.substr(at, size)) ? size : 1;
  }

  [[nodiscard]] std::string_view text_before(std::size_t start, std::size_t reach) const {
    return text_.substr(0, start).substr(start - std::min(start, reach));
  }

  // The `name` of `name = value` or `"name": "value"`.
  [[nodiscard]] std::string_view word_before(std::size_t start) const {
    std::string_view before = text_before(start, /*reach=*/128);
    before = before.substr(0, before.find_last_not_of(around_keys_and_values) + 1);
    return before.substr(before.find_last_of(around_keys_and_values) + 1);
  }

  [[nodiscard]] bool is_password_of_url(std::size_t start, std::size_t size) const {
    if (!text_.substr(start + size).starts_with('@') || !text_.substr(0, start).ends_with(':')) return false;
    const std::string_view before = text_before(start, /*reach=*/1024);
    return before.substr(0, before.find_last_of("/@ \n") + 1).ends_with("://");
  }

  std::string remember(std::string sentinel, std::string_view real) {
    return secrets_.emplace_back(std::move(sentinel), std::string(real), mentions_aws_secret_key(real)).sentinel;
  }

  std::string disguise(std::string_view real) { return remember(new_sentinel(real.size(), random_), real); }

  // Empty if `token` is not a JWT. One that has none of the claims to be masked still loses its signature.
  std::optional<std::string> disguise_jwt(std::string_view token) {
    const auto parts = split(token, '.');
    if (parts.size() != 3) return std::nullopt;
    const auto header = read_jwt_part(parts[0]);
    auto payload = read_jwt_part(parts[1]);
    if (!header || header->find("alg") == nullptr || !payload) return std::nullopt;

    std::string first(parts[0]);
    const bool is_disguised = entry_.mask_claims.empty() || disguise_claims(*payload);
    has_found_token_ = has_found_token_ || is_disguised;
    if (entry_.mask_claims.empty()) {
      first = jwt_part(json::Object{{"alg", "HS256"}, {"typ", "JWT"}});
      payload = json::Object{{"sub", new_sentinel(0, random_)}, {"exp", 9'999'999'999}};
    }
    // Some part of a sentinel must be random.
    const std::string signature = is_disguised ? std::string(jwt_signature) : jwt_part(new_sentinel(0, random_));
    return remember(fmt::format("{}.{}.{}", first, jwt_part(*payload), signature), token);
  }

  bool disguise_claims(json::Value& payload) {
    auto* claims = payload.get<json::Object>();
    if (claims == nullptr) return false;
    const std::size_t before = secrets_.size();
    for (auto& [name, value] : *claims) {
      auto* text = value.get<std::string>();
      if (text != nullptr && std::ranges::count(entry_.mask_claims, name) > 0) *text = disguise(*text);
    }
    return secrets_.size() > before;
  }

  const CredentialEntry& entry_;
  std::string_view text_;
  const Random& random_;
  std::map<std::size_t, std::string_view> spans_;  // By where they start.
  std::map<std::string_view, std::optional<std::string>> sentinels_;
  std::set<std::string_view> aws_secret_keys_;
  std::set<std::string_view> passwords_of_urls_;
  std::vector<Secret> secrets_;
  bool has_found_token_ = false;  // With one of the claims, if any are named.
};

// Without what an editor puts around it.
std::string_view bare_text_of(std::string_view content) {
  content = without_byte_order_mark(content);
  return content.substr(0, content.find_last_not_of("\r\n") + 1);
}

}  // namespace

Result<Masked> mask_variable(const CredentialEntry& entry, std::string_view value, const Random& random) {
  Masker masker(entry, value, random);
  if (!entry.extract || entry.decode == CredentialEntry::Decode::jwt) {
    masker.mask(value);
  } else if (auto masked = masker.mask_captures(*entry.extract); !masked) {
    return failure_of(masked);
  }
  return masker.finish();
}

Result<Masked> mask_file(const CredentialEntry& entry, std::string_view content, const Random& random) {
  Masker masker(entry, content, random);
  if (!entry.extract && entry.decode == CredentialEntry::Decode::none) {
    masker.mask(bare_text_of(content));
  } else if (auto masked = masker.mask_captures(entry.extract ? *entry.extract : jwt_shape); !masked) {
    return failure_of(masked);
  } else if (entry.mask_duplicates) {
    masker.mask_duplicates();
  }
  return masker.finish();
}

}  // namespace srt
