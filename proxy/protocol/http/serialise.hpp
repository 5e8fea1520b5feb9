#pragma once

#include <string>

#include "proxy/protocol/http/message.hpp"

namespace srt::http {

// The head as HTTP/1.1. Its framing fields are made from `framing` and `content_length`, so `fields` must hold none.
[[nodiscard]] std::string serialise(const Head& head);

[[nodiscard]] std::string_view phrase_of(int status);

// A response with a body in plain text, which the caller sends after it.
[[nodiscard]] Head text_response(int status, std::size_t body_size);

}  // namespace srt::http
