#include "proxy/protocol/http/serialise.hpp"

namespace srt::http {
namespace {

using namespace std::string_view_literals;

// Calls `put` with the parts of each line in turn.
void spell(const Head& head, const auto& put) {
  if (head.status == 0) {
    put(head.method, " "sv, head.target, " HTTP/1.1\r\n"sv);
  } else {
    put("HTTP/1.1 "sv, std::to_string(head.status), " "sv, head.phrase, "\r\n"sv);
  }
  for (const Field& field : head.fields) put(field.name, ": "sv, field.value, "\r\n"sv);
  if (head.framing == Framing::chunked) {
    put("Transfer-Encoding: chunked\r\n"sv);
  } else if (head.content_length) {
    put("Content-Length: "sv, std::to_string(*head.content_length), "\r\n"sv);
  }
  put("\r\n"sv);
}

}  // namespace

// Measuring first saves a check for room at every part.
std::string serialise(const Head& head) {
  std::size_t size = 0;
  spell(head, [&](const auto&... parts) { size += (parts.size() + ...); });
  std::string out;
  out.resize_and_overwrite(size, [&](char* end, std::size_t /*room*/) {
    spell(head, [&](const auto&... parts) { ((end = std::copy(parts.begin(), parts.end(), end)), ...); });
    return size;
  });
  return out;
}

std::string_view phrase_of(int status) {
  switch (status) {
    case 200: return "OK";
    case 201: return "Created";
    case 204: return "No Content";
    case 400: return "Bad Request";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 407: return "Proxy Authentication Required";
    case 409: return "Conflict";
    case 413: return "Content Too Large";
    case 417: return "Expectation Failed";
    case 421: return "Misdirected Request";
    case 429: return "Too Many Requests";
    case 431: return "Request Header Fields Too Large";
    case 502: return "Bad Gateway";
    case 503: return "Service Unavailable";
    default: return "Refused";
  }
}

Head text_response(int status, std::size_t body_size) {
  return {.status = status,
          .phrase = std::string(phrase_of(status)),
          .framing = Framing::length,
          .content_length = body_size,
          .fields = {{"Content-Type", "text/plain"}}};
}

}  // namespace srt::http
