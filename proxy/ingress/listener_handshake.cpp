#include "proxy/ingress/listener_handshake.hpp"

#include "proxy/protocol/proxy_protocol.hpp"

namespace srt {
namespace {

Task<Result<>> read_proxy_header(std::optional<Endpoint>& address, const IpSet& trusted, Stream& stream,
                                 Timer& deadline) {
  if (!address || !trusted.contains(address->address)) {
    co_return fail("this peer is not listed in proxyProtocol.from");
  }
  for (std::string seen; true;) {
    const auto [status, bytes] = stream.read();
    if (status == Stream::Status::blocked && !deadline.expired()) {
      co_await any_of(stream.changed(), deadline);
      continue;
    }
    if (status != Stream::Status::data) co_return fail("no whole PROXY header came");
    seen += bytes;
    auto header = proxy_protocol::parse(seen);
    if (!header) co_return failure_of(header);
    if (!*header) continue;
    stream.unread(bytes.substr(bytes.size() - (seen.size() - (*header)->size)));
    // With no source, the client must not pass for the balancer.
    address = (*header)->source;
    co_return Result<>();
  }
}

}  // namespace

Task<Result<tls::ListenerTls::Accepted>> shake_hands(const ListenerRules& listener, std::optional<Endpoint>& address,
                                                     std::unique_ptr<Stream> stream, Timer& deadline) {
  if (listener.proxy_protocol_from) {
    Result<> read = co_await read_proxy_header(address, *listener.proxy_protocol_from, *stream, deadline);
    if (!read) co_return failure_of(read);
  }
  if (!listener.tls) co_return tls::ListenerTls::Accepted{std::move(stream)};
  co_return co_await listener.tls->accept(std::move(stream), deadline);
}

}  // namespace srt
