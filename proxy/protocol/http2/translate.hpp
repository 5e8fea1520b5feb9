#pragma once

#include <expected>

#include "proxy/protocol/http/parser.hpp"

// Between HTTP/2's lists of fields and our heads. Whatever comes in may go on as HTTP/1.1, so all that a line of that
// could not carry is refused here, whether or not nghttp2 has looked at it. None of this does I/O.
namespace srt::http2 {

template <class T>
using Parsed = std::expected<T, http::ParseError>;

// `has_body` is false if the stream ended with these fields. `:authority` becomes Host.
[[nodiscard]] Parsed<http::Head> request_from(Fields fields, bool has_body, bool secure = true);
[[nodiscard]] Parsed<http::Head> response_from(Fields fields, bool has_body, bool answers_head);
[[nodiscard]] Parsed<Fields> trailers_from(Fields fields);

// In lower case, and without what belongs to an HTTP/1.1 connection.
[[nodiscard]] Fields fields_of(const http::Head& head);
[[nodiscard]] Fields fields_of(const Fields& trailers);

}  // namespace srt::http2
