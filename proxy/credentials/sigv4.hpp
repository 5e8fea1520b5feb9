#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "proxy/http/message.hpp"

// AWS Signature Version 4, without I/O.
namespace srt::sigv4 {

enum class Shape : std::uint8_t { ordinary, streaming, presigned, sigv4a };
[[nodiscard]] std::string_view name_of(Shape shape);

struct Claim {
  Shape shape;
  std::string key_id;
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
  [[nodiscard]] bool covers_body() const { return covers_body_; }

  // `request` is as it will be sent, in origin form and with its Host. `body` matters only if covers_body().
  [[nodiscard]] Result<> sign(http::Head& request, std::string_view body, const Key& key);

 private:
  [[nodiscard]] Result<std::string> canonical_headers(const http::Head& request) const;

  std::vector<std::string> scope_;  // Date, region, service and `aws4_request`.
  std::vector<std::string> names_;  // Of the signed headers.
  bool covers_body_ = true;
};

}  // namespace srt::sigv4
