#include "proxy/credentials/sigv4.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <tuple>

#include "certs/digest.hpp"
#include "policy/percent.hpp"

namespace srt::sigv4 {
namespace {

constexpr std::string_view algorithm = "AWS4-HMAC-SHA256";
constexpr std::string_view asymmetric_algorithm = "AWS4-ECDSA-P256-SHA256";
constexpr std::string_view unsigned_payload = "UNSIGNED-PAYLOAD";
constexpr std::string_view body_hash_field = "x-amz-content-sha256";
constexpr std::string_view token_field = "x-amz-security-token";

using Parameters = std::vector<std::pair<std::string, std::string>>;

std::string_view value_of(const http::Head& head, std::string_view name) {
  const std::string* value = head.find(name);
  return value != nullptr ? *value : std::string_view();
}

std::string joined(const std::vector<std::string>& parts, char separator) {
  std::string text;
  for (const std::string& part : parts) text.append(part).push_back(separator);
  if (!text.empty()) text.pop_back();
  return text;
}

// What follows `NAME=` in an Authorization value.
std::string_view component(std::string_view authorization, std::string_view name_and_sign) {
  take_until(authorization, ' ');
  for (const std::string_view part : split(authorization, ',')) {
    if (trimmed(part).starts_with(name_and_sign)) return trimmed(part).substr(name_and_sign.size());
  }
  return {};
}

std::string encoded(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const bool unreserved = is_alnum(c) || std::string_view("-_.~").contains(c);
    result += unreserved ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return result;
}

Parameters query_of(std::string_view target) {
  take_until(target, '?');
  Parameters parameters;
  for (std::string_view item : split(target, '&')) {
    if (item.empty()) continue;
    const std::string_view key = take_until(item, '=');
    parameters.emplace_back(percent_decoded(key), percent_decoded(item));
  }
  return parameters;
}

std::string canonical_query(std::string_view target) {
  Parameters parameters = query_of(target);
  for (auto& [key, value] : parameters) std::tie(key, value) = std::pair(encoded(key), encoded(value));
  std::ranges::sort(parameters);
  std::vector<std::string> items;
  for (const auto& [key, value] : parameters) items.push_back(fmt::format("{}={}", key, value));
  return joined(items, '&');
}

std::string canonical_path(std::string_view target, std::string_view service) {
  const std::string_view path = take_until(target, '?');
  if (service == "s3") return std::string(path);
  std::vector<std::string> segments;
  for (const std::string_view segment : split(path, '/')) {
    if (segment == ".." && !segments.empty()) segments.pop_back();
    if (segment != ".." && segment != "." && !segment.empty()) segments.push_back(encoded(segment));
  }
  return '/' + joined(segments, '/') + (path.ends_with('/') && !segments.empty() ? "/" : "");
}

std::string with_blanks_merged(std::string_view text) {
  std::string result;
  for (const char c : trimmed(text)) {
    if (c != ' ' && c != '\t') {
      result += c;
    } else if (!result.ends_with(' ')) {
      result += ' ';
    }
  }
  return result;
}

}  // namespace

std::string_view name_of(Shape shape) {
  constexpr std::array<std::string_view, 4> names = {"ordinary", "streaming", "presigned", "sigv4a"};
  return names[std::to_underlying(shape)];
}

std::optional<Claim> claim_of(const http::Head& request) {
  const auto claim = [](Shape shape, std::string_view credential) {
    return Claim{shape, std::string(take_until(credential, '/'))};
  };
  const std::string_view authorization = value_of(request, "authorization");
  if (authorization.starts_with(asymmetric_algorithm)) {
    return claim(Shape::sigv4a, component(authorization, "Credential="));
  }
  if (authorization.starts_with(algorithm)) {
    const bool streams = value_of(request, body_hash_field).starts_with("STREAMING-");
    return claim(streams ? Shape::streaming : Shape::ordinary, component(authorization, "Credential="));
  }
  const Parameters query = query_of(request.target);
  const auto parameter = [&](std::string_view key) -> const std::string* {
    const auto found = std::ranges::find(query, key, &Parameters::value_type::first);
    return found != query.end() ? &found->second : nullptr;
  };
  const std::string* named = parameter("X-Amz-Algorithm");
  const std::string* credential = parameter("X-Amz-Credential");
  if (!named || *named != algorithm || !credential || !parameter("X-Amz-Signature")) return std::nullopt;
  return claim(Shape::presigned, *credential);
}

Result<Signer> Signer::from(const http::Head& request) {
  const std::string_view authorization = value_of(request, "authorization");
  const auto credential = split(component(authorization, "Credential="), '/');
  const std::string_view names = component(authorization, "SignedHeaders=");
  if (credential.size() != 5 || std::ranges::count(credential, "") > 0 || names.empty() ||
      component(authorization, "Signature=").empty() || request.count("authorization") > 1) {
    return fail("the Authorization header is incomplete");
  }
  if (request.count("x-amz-date") != 1) return fail("it needs one x-amz-date header");

  Signer signer;
  signer.scope_.assign(credential.begin() + 1, credential.end());
  for (const std::string_view name : split(names, ';')) signer.names_.push_back(lowered(name));
  signer.covers_body_ = value_of(request, body_hash_field) != unsigned_payload;
  return signer;
}

bool Signer::covers(std::string_view name) const { return std::ranges::count(names_, name) > 0; }

Result<std::string> Signer::canonical_headers(const http::Head& request) const {
  std::string text;
  for (const std::string& name : names_) {
    std::vector<std::string> values;
    for (const Field& field : request.fields) {
      if (equal_ignoring_case(field.name, name)) values.push_back(with_blanks_merged(field.value));
    }
    if (name == "content-length" && request.content_length) values.push_back(std::to_string(*request.content_length));
    if (values.empty()) return fail("the signed header {} is missing, or is not forwarded", name);
    text += fmt::format("{}:{}\n", name, joined(values, ','));
  }
  return text;
}

Result<> Signer::sign(http::Head& request, std::string_view body, const Key& key) {
  const std::string body_hash = covers_body_ ? certs::sha256_hex(body) : std::string(unsigned_payload);
  if (request.find(body_hash_field) != nullptr) request.set(body_hash_field, body_hash);
  if (!key.session_token.empty()) {
    request.set(token_field, key.session_token);
    names_.emplace_back(token_field);
  }
  std::ranges::sort(names_);
  names_.erase(std::ranges::unique(names_).begin(), names_.end());
  auto headers = canonical_headers(request);
  if (!headers) return failure_of(headers);

  const std::string names = joined(names_, ';');
  const std::string scope = joined(scope_, '/');
  const std::string canonical = joined({request.method, canonical_path(request.target, scope_[2]),
                                        canonical_query(request.target), *headers, names, body_hash},
                                       '\n');
  certs::Digest secret = certs::hmac_sha256(fmt::format("AWS4{}", key.secret), scope_[0]);
  for (const std::string& part : std::span(scope_).subspan(1)) secret = certs::hmac_sha256(secret, part);
  const certs::Digest signature = certs::hmac_sha256(
      secret,
      fmt::format("{}\n{}\n{}\n{}", algorithm, value_of(request, "x-amz-date"), scope, certs::sha256_hex(canonical)));
  request.set("Authorization", fmt::format("{} Credential={}/{}, SignedHeaders={}, Signature={}", algorithm, key.id,
                                           scope, names, certs::hex(signature)));
  return {};
}

}  // namespace srt::sigv4
