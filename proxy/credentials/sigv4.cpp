#include "proxy/credentials/sigv4.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>

#include "certs/digest.hpp"
#include "policy/percent.hpp"

namespace srt::sigv4 {
namespace {

constexpr std::string_view algorithm = "AWS4-HMAC-SHA256";
constexpr std::string_view asymmetric_algorithm = "AWS4-ECDSA-P256-SHA256";
constexpr std::string_view unsigned_payload = "UNSIGNED-PAYLOAD";
constexpr std::string_view unsigned_chunks = "STREAMING-UNSIGNED-PAYLOAD-TRAILER";
constexpr std::string_view body_hash_field = "x-amz-content-sha256";
constexpr std::string_view token_field = "x-amz-security-token";

std::string_view value_of(const http::Head& head, std::string_view name) {
  const std::string* value = head.find(name);
  return value != nullptr ? *value : std::string_view();
}

// What follows `NAME=` in an Authorization value.
std::string_view component(std::string_view authorization, std::string_view name_and_sign) {
  take_until(authorization, ' ');
  for (const std::string_view part : split(authorization, ',')) {
    if (trimmed(part).starts_with(name_and_sign)) return trimmed(part).substr(name_and_sign.size());
  }
  return {};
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

std::vector<std::string> values_of(const http::Head& request, std::string_view name) {
  if (name == "content-length" && request.content_length) return {std::to_string(*request.content_length)};
  std::vector<std::string> values;
  for (const Field& field : request.fields) {
    if (equal_ignoring_case(field.name, name)) values.push_back(with_blanks_merged(field.value));
  }
  if (values.empty() && name == "transfer-encoding" && request.framing == http::Framing::chunked) return {"chunked"};
  return values;
}

bool is_for_one_hop(std::string_view name) {
  return name == "expect" || std::ranges::count(hop_by_hop_fields, name) > 0;
}

bool is_sha256(std::string_view text) {
  return text.size() == 2 * sizeof(certs::Digest) && std::ranges::all_of(text, is_hex_digit);
}

void sort_and_merge(std::vector<std::string>& names) {
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
}

}  // namespace

std::string_view name_of(Shape shape) {
  constexpr std::array<std::string_view, 4> names = {"ordinary", "streaming", "presigned", "sigv4a"};
  return names[std::to_underlying(shape)];
}

std::optional<Claim> claim_of(const http::Head& request) {
  const auto claim = [](Shape shape, std::string_view credential) {
    const auto parts = split(credential, '/');  // The service is last but one, since Version 4A has no region.
    return Claim{shape, std::string(parts.front()), std::string(parts.size() > 2 ? parts[parts.size() - 2] : "")};
  };
  const std::string_view authorization = value_of(request, "authorization");
  if (authorization.starts_with(asymmetric_algorithm)) {
    return claim(Shape::sigv4a, component(authorization, "Credential="));
  }
  if (authorization.starts_with(algorithm)) {
    const std::string_view payload = value_of(request, body_hash_field);
    const bool streams = payload.starts_with("STREAMING-") && payload != unsigned_chunks;
    return claim(streams ? Shape::streaming : Shape::ordinary, component(authorization, "Credential="));
  }
  const Parameters query = parameters_of(request.target);
  const auto parameter = [&](std::string_view key) -> const std::string* {
    const auto found = std::ranges::find(query, key, &Parameters::value_type::first);
    return found != query.end() ? &found->second : nullptr;
  };
  const std::string* named = parameter("X-Amz-Algorithm");
  const std::string* credential = parameter("X-Amz-Credential");
  if (!named || !credential || !parameter("X-Amz-Signature")) return std::nullopt;
  if (*named != algorithm && *named != asymmetric_algorithm) return std::nullopt;
  return claim(Shape::presigned, percent_decoded(*credential));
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
  sort_and_merge(signer.names_);
  const std::string_view payload = value_of(request, body_hash_field);
  if (payload == unsigned_payload || payload == unsigned_chunks || is_sha256(payload)) signer.body_hash_ = payload;
  if (signer.needs_body() && request.framing == http::Framing::no_body) signer.take_body("");
  signer.form_ = form_of_service(signer.scope_[2]);
  return signer;
}

bool Signer::covers(std::string_view name) const { return std::ranges::count(names_, name) > 0; }

bool Signer::covers_body() const { return body_hash_ != unsigned_payload && !has_chunked_payload(); }

bool Signer::has_chunked_payload() const { return body_hash_ == unsigned_chunks; }

void Signer::take_body(std::string_view body) {
  if (covers_body()) body_hash_ = certs::sha256_hex(body);
}

// What follows the target in a canonical request.
Result<std::string> Signer::canonical_ending(const http::Head& request) const {
  std::string headers;
  for (const std::string& name : names_) {
    const std::vector<std::string> values = values_of(request, name);
    if (values.empty()) return fail("the signed header {} is missing, or is not forwarded", name);
    headers += fmt::format("{}:{}\n", name, fmt::join(values, ","));
  }
  return fmt::format("{}\n{}\n{}", headers, fmt::join(names_, ";"), body_hash_);
}

std::string Signer::signature(const http::Head& request, TargetForm form, std::string_view ending,
                              std::string_view secret) const {
  const std::string canonical =
      fmt::format("{}\n{}\n{}", request.method, canonical_target(request.target, form), ending);
  certs::Digest key = certs::hmac_sha256(fmt::format("AWS4{}", secret), scope_[0]);
  for (const std::string& part : std::span(scope_).subspan(1)) key = certs::hmac_sha256(key, part);
  return certs::hex(certs::hmac_sha256(key, fmt::format("{}\n{}\n{}\n{}", algorithm, value_of(request, "x-amz-date"),
                                                        fmt::join(scope_, "/"), certs::sha256_hex(canonical))));
}

void Signer::learn_form(const http::Head& as_sent, std::string_view secret) {
  const auto ending = canonical_ending(as_sent);
  const std::string_view theirs = component(value_of(as_sent, "authorization"), "Signature=");
  const auto fits = [&](TargetForm form) { return signature(as_sent, form, *ending, secret) == theirs; };
  if (!ending || fits(form_)) return;
  const std::vector<TargetForm> forms = forms_of(as_sent.target);
  if (const auto found = std::ranges::find_if(forms, fits); found != forms.end()) form_ = *found;
}

Result<> Signer::sign(http::Head& request, const Key& key) {
  if (request.find(body_hash_field) != nullptr) request.set(body_hash_field, body_hash_);
  if (!key.session_token.empty()) {
    request.set(token_field, key.session_token);
    names_.emplace_back(token_field);
    sort_and_merge(names_);
  }
  // What the client said to us alone is no part of the request that the origin verifies.
  std::erase_if(names_,
                [&](const std::string& name) { return is_for_one_hop(name) && values_of(request, name).empty(); });
  auto ending = canonical_ending(request);
  if (!ending) return failure_of(ending);
  request.set("Authorization", fmt::format("{} Credential={}/{}, SignedHeaders={}, Signature={}", algorithm, key.id,
                                           fmt::join(scope_, "/"), fmt::join(names_, ";"),
                                           signature(request, form_, *ending, key.secret)));
  return {};
}

}  // namespace srt::sigv4
