#pragma once

#include <string>
#include <string_view>

#include "policy/decision.hpp"
#include "proxy/http/message.hpp"

namespace srt {

struct Answer {
  http::Head head;
  std::string body;
};

// What an HTTP client is told. Many show nothing of the answer to a CONNECT but its status line, so with `in_phrase`
// the reason goes there too.
[[nodiscard]] Answer answer_for(const Refusal& refusal, std::string_view host, bool in_phrase);

}  // namespace srt
