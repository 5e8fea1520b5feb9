#pragma once

#include <string>
#include <string_view>

#include "policy/decision.hpp"
#include "proxy/protocol/http/message.hpp"
#include "proxy/tenancy/dialect.hpp"

namespace srt {

struct RefusalAnswer {
  http::Head head;
  std::string body;
};

// What an HTTP client is told, in a form that it will show. `request` is whatever is known of what it asked.
[[nodiscard]] RefusalAnswer answer_for(const Refusal& refusal, const http::Head& request, std::string_view host,
                                       const Dialect& dialect);

// Makes it an error of gRPC's own, as a call over HTTP/2 expects: status 200, and nothing but a head.
void make_trailers_only(RefusalAnswer& answer);

// Whether an origin that sent this field could pass its answer off as ours.
[[nodiscard]] bool is_reserved_field(std::string_view name, const Dialect& dialect);

}  // namespace srt
