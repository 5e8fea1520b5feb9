#include "proxy/http/serialise.hpp"

namespace srt::http {
namespace {

void append(std::string& out, const auto&... parts) { (out.append(parts), ...); }

}  // namespace

std::string serialise(const Head& head) {
  std::string out;
  out.reserve(512);
  if (head.status == 0) {
    append(out, head.method, " ", head.target, " HTTP/1.1\r\n");
  } else {
    append(out, "HTTP/1.1 ", std::to_string(head.status), " ", head.phrase, "\r\n");
  }
  for (const Field& field : head.fields) append(out, field.name, ": ", field.value, "\r\n");
  if (head.framing == Framing::chunked) {
    out += "Transfer-Encoding: chunked\r\n";
  } else if (head.content_length) {
    append(out, "Content-Length: ", std::to_string(*head.content_length), "\r\n");
  }
  out += "\r\n";
  return out;
}

std::string_view phrase_of(int status) {
  switch (status) {
    case 200: return "OK";
    case 400: return "Bad Request";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 407: return "Proxy Authentication Required";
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
