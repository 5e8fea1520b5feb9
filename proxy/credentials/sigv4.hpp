#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "proxy/credentials/sigv4_target.hpp"
#include "proxy/protocol/http/message.hpp"

// AWS Signature Version 4, without I/O.
namespace srt::sigv4 {

// `streaming` has a signature on each chunk. Chunks that have none are `ordinary`.
enum class Shape : std::uint8_t { ordinary, streaming, presigned, sigv4a };
[[nodiscard]] std::string_view name_of(Shape shape);

struct Claim {
  Shape shape;
  std::string key_id;
  std::string service;
};

// What a request says of its signature, however malformed the rest of that is. Empty if it has none.
[[nodiscard]] std::optional<Claim> claim_of(const http::Head& request);

struct Key {
  std::string_view id;
  std::string_view secret;
  std::string_view session_token;  // Empty if there is none.
};

// What is kept of an ordinary signature when the request is signed again.
class Signer {
 public:
  [[nodiscard]] static Result<Signer> from(const http::Head& request);

  [[nodiscard]] bool covers(std::string_view name) const;
  [[nodiscard]] bool covers_body() const;
  // Whether the body is in AWS's own chunks, whose sizes and checksum leave no room for a change.
  [[nodiscard]] bool has_chunked_payload() const;

  // A body whose hash the client has not declared must be given, and so must one that has changed.
  [[nodiscard]] bool needs_body() const { return body_hash_.empty(); }
  void take_body(std::string_view body);

  // Adopts the form of the target that `secret` and the client's signature bear out, if there is one. `as_sent` is the
  // request before any change, and the body must be the client's too.
  void learn_form(const http::Head& as_sent, std::string_view secret);

  // `request` is as it will be sent, in origin form and with its Host.
  [[nodiscard]] Result<> sign(http::Head& request, const Key& key);

 private:
  [[nodiscard]] Result<std::string> canonical_ending(const http::Head& request) const;
  [[nodiscard]] std::string signature(const http::Head& request, TargetForm form, std::string_view ending,
                                      std::string_view secret) const;

  std::vector<std::string> scope_;  // Date, region, service and `aws4_request`.
  std::vector<std::string> names_;  // Of the signed headers, sorted.
  std::string body_hash_;           // Or the word that stands for it.
  TargetForm form_{};
};

}  // namespace srt::sigv4
