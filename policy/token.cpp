#include "policy/token.hpp"

#include <algorithm>

#include "base/base64.hpp"
#include "policy/network_keys.hpp"

namespace srt {
namespace {

constexpr std::size_t max_subject = 1024;
constexpr std::size_t max_audiences = 16;
constexpr std::chrono::seconds clock_skew{60};  // An issuer's clock may be ahead of ours.
constexpr double last_time = 253402300799;      // The end of the year 9999.

Result<json::Value> decode_object(std::string_view part) {
  const auto text = base64::decode(part, base64::Alphabet::url);
  auto value = json::parse(text.value_or(""));
  if (!value || value->get<json::Object>() == nullptr) return fail("the token is malformed");
  return std::move(*value);
}

std::optional<std::chrono::sys_seconds> time_claim(const json::Value& claims, std::string_view name) {
  const json::Value* value = claims.find(name);
  const double* seconds = value != nullptr ? value->get<double>() : nullptr;
  if (seconds == nullptr) return std::nullopt;
  return std::chrono::sys_seconds(
      std::chrono::seconds(static_cast<std::int64_t>(std::clamp(*seconds, 0.0, last_time))));
}

Result<> read_claims(Token& token) {
  token.issuer = token.claims.text_at("iss");
  token.subject = token.claims.text_at("sub");
  if (token.subject.empty() || token.subject.size() > max_subject)
    return fail("the token needs a sub of 1 to {} bytes", max_subject);
  token.audiences = token.values_at(std::array{std::string("aud")});
  if (token.audiences.size() > max_audiences) return fail("the token has over {} audiences", max_audiences);
  const auto expiry = time_claim(token.claims, "exp");
  const auto start = time_claim(token.claims, "nbf");
  if (!expiry || (!start && token.claims.find("nbf") != nullptr))
    return fail("the token needs an exp, and its times must be numbers");
  token.expiry = *expiry;
  token.not_before = start.value_or(std::chrono::sys_seconds());
  for (const json::Member& claim : *token.claims.get<json::Object>()) {
    if (token_may_set(claim.key))
      return fail("the token's {} would narrow nothing; it belongs inside the claim network", claim.key);
  }
  return {};
}

bool is_wanted(std::string_view value, std::string_view wanted) {
  return wanted.ends_with('*') ? value.starts_with(wanted.substr(0, wanted.size() - 1)) : value == wanted;
}

}  // namespace

bool Token::is_shaped_like(std::string_view text) {
  return text.starts_with('e') && std::ranges::count(text, '.') == 2;
}

Result<Token> Token::parse(std::string_view text) {
  if (text.size() > max_size) return fail("the token is over {} bytes", max_size);
  const std::vector<std::string_view> parts = split(text, '.');
  if (parts.size() != 3) return fail("the token is malformed");
  auto header = decode_object(parts[0]);
  if (!header) return failure_of(header);
  auto claims = decode_object(parts[1]);
  if (!claims) return failure_of(claims);
  auto signature = base64::decode(parts[2], base64::Alphabet::url);
  if (!signature || signature->empty()) return fail("the token has no signature");
  if (header->find("crit") != nullptr) return fail("the token depends on an extension");

  Token token{std::string(header->text_at("alg")), std::string(header->text_at("kid")),
              std::string(text.substr(0, text.rfind('.'))), std::move(*signature), std::move(*claims)};
  if (auto read = read_claims(token); !read) return failure_of(read);
  return token;
}

Result<> Token::check_time(std::chrono::sys_seconds now) const {
  if (now >= expiry) return fail("the token has expired");
  return now + clock_skew < not_before ? fail("the token is not valid yet") : Result<>();
}

bool Token::meets(const TokenSettings& settings) const {
  const auto holds = [&](const ClaimCondition& condition) {
    const std::vector<std::string> values = values_at(condition.path);
    return std::ranges::find_first_of(values, condition.values, is_wanted) != values.end();
  };
  return issuer == settings.issuer && std::ranges::count(audiences, settings.audience) > 0 &&
         std::ranges::all_of(settings.claims, holds);
}

std::vector<std::string> Token::values_at(std::span<const std::string> path) const {
  const json::Value* found = &claims;
  for (const std::string& name : path) found = found != nullptr ? found->find(name) : nullptr;
  if (found == nullptr) return {};
  const auto* list = found->get<json::Array>();
  std::vector<std::string> values;
  for (const json::Value& value : list != nullptr ? std::span(*list) : std::span(found, 1)) {
    if (const auto* text = value.get<std::string>()) values.push_back(*text);
    if (value.get<bool>() != nullptr || value.integer()) values.push_back(json::to_text(value));
  }
  return values;
}

}  // namespace srt
