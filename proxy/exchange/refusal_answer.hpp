#pragma once

#include <string>
#include <string_view>

#include "policy/decision.hpp"
#include "proxy/exchange/dialect.hpp"
#include "proxy/http/message.hpp"

namespace srt {

struct RefusalAnswer {
  http::Head head;
  std::string body;
};

// What an HTTP client is told. Many show nothing of the answer to a CONNECT but its status line, so with `in_phrase`
// the reason goes there too.
[[nodiscard]] RefusalAnswer answer_for(const Refusal& refusal, std::string_view host, const Dialect& dialect,
                                       bool in_phrase);

// Whether an origin that sent this field could pass its answer off as ours.
[[nodiscard]] bool is_reserved_field(std::string_view name, const Dialect& dialect);

}  // namespace srt
