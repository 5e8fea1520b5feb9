#include "proxy/exchange/sequel.hpp"

namespace srt {

Sequel prepare_response(http::Head& response, const http::Head& request, bool request_complete,
                        const Services& services) {
  using http::Framing;
  if (response.framing == Framing::chunked || response.framing == Framing::until_close) {
    response.framing = request.is_1_0 ? Framing::until_close : Framing::chunked;
  }
  if (response.status == 204) response.content_length.reset();
  const bool keep =
      request.keep_alive && request_complete && !services.draining && response.framing != Framing::until_close;
  if (!keep || request.is_1_0) response.fields.push_back({"Connection", keep ? "keep-alive" : "close"});
  if (keep && services.dialect.announces_keep_alive) response.fields.push_back({"Keep-Alive", "timeout=5"});
  return keep ? Sequel::keep_alive : Sequel::close;
}

}  // namespace srt
