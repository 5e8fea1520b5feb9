#pragma once

#include "policy/network_policy.hpp"
#include "proxy/credentials/body_filter.hpp"
#include "proxy/exchange/dialect.hpp"
#include "proxy/http/message.hpp"

namespace srt {

// Keeps from a client what it must not see of a response: the fields that are withheld, and the real credentials.
class ResponseFilter {
 public:
  ResponseFilter(const NetworkPolicy& policy, const Dialect& dialect, BodyFilter to_stand_ins)
      : policy_(policy), dialect_(dialect), for_fields_(std::move(to_stand_ins)) {}

  // Call it before apply(), while the head is the origin's own: a launcher's stand-ins could make it say anything.
  void expect_body(const http::Head& response, bool from_stream);
  // To a head or to trailers.
  [[nodiscard]] OrRefusal<> apply(http::Head& response);
  [[nodiscard]] BodyFilter& for_body() { return for_body_; }

 private:
  [[nodiscard]] OrRefusal<> hide_credentials(http::Head& response);

  const NetworkPolicy& policy_;
  const Dialect& dialect_;
  BodyFilter for_fields_;  // Unlike that of the body, it applies whatever the coding.
  BodyFilter for_body_;
};

}  // namespace srt
