#pragma once

#include "policy/network_policy.hpp"
#include "proxy/credentials/body_filter.hpp"
#include "proxy/request/request.hpp"
#include "proxy/tenancy/dialect.hpp"

namespace srt {

// Asks the origin for a response in which a secret of up to that many bytes could be found and hidden. What a
// signature covers that we cannot make again stays as it is, and the response is refused if it must be.
void ask_for_readable_response(Request& request, std::size_t longest_secret, bool keeps_signature);

// Keeps from a client what it must not see of a response: the fields that are withheld, and the real credentials.
class ResponseFilter {
 public:
  explicit ResponseFilter(const Request& request) : request_(request), for_fields_(request.download_filter) {}

  [[nodiscard]] bool hides_credentials() const { return !for_fields_.empty(); }

  // Call these before apply(), while the head is the origin's own: a launcher's sentinels could make it say anything.
  [[nodiscard]] OrRefusal<> expect_body(http::Head& response, bool from_stream);
  [[nodiscard]] OrRefusal<> expect_switch(const http::Head& response) const;

  // To a head or to trailers.
  [[nodiscard]] OrRefusal<> apply(http::Head& response);

  // Such a body passes unchanged, or not at all.
  [[nodiscard]] bool body_is_coded() const { return body_is_coded_; }
  // Keeps the body's length from now on, unless that would mangle a sentinel for no good reason.
  [[nodiscard]] bool try_to_keep_length();
  [[nodiscard]] OrRefusal<std::string_view> pass_body(std::string_view bytes, bool last);
  // Whether the end of a line waits, since its last letters might begin a wrapped secret.
  [[nodiscard]] bool holds_line() const;
  [[nodiscard]] OrRefusal<std::string_view> release_line();

 private:
  [[nodiscard]] OrRefusal<> expect_part(http::Head& response);
  [[nodiscard]] OrRefusal<> hide_in_fields(http::Head& response);

  const Request& request_;
  BodyFilter for_fields_;
  // A body goes through these in turn.
  BodyFilter for_body_;
  std::vector<std::unique_ptr<StreamFilter>> for_codings_;
  std::optional<Excerpt> excerpt_;
  bool body_is_coded_ = false;
  bool length_matters_ = false;
};

}  // namespace srt
