#include "proxy/ingress/listener_handshake.hpp"

#include "proxy/protocol/proxy_protocol.hpp"

namespace srt {
namespace {

Task<Result<>> read_proxy_header(Client& client, const IpSet& trusted, Stream& stream, Timer& deadline) {
  if (!client.address || !trusted.contains(client.address->address)) {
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
    client.address = (*header)->source;
    co_return Result<>();
  }
}

}  // namespace

Task<Result<std::unique_ptr<Stream>>> shake_hands(Client& client, std::shared_ptr<const ListenerRules> listener,
                                                  std::unique_ptr<Stream> stream, Timer& deadline) {
  if (listener->proxy_protocol_from) {
    Result<> read = co_await read_proxy_header(client, *listener->proxy_protocol_from, *stream, deadline);
    if (!read) co_return failure_of(read);
  }
  if (!listener->tls) co_return stream;
  auto accepted = co_await listener->tls->accept(std::move(stream), deadline);
  if (!accepted) co_return failure_of(accepted);
  if (!accepted->client_names.empty()) client.prove_names(std::move(accepted->client_names));
  co_return std::move(accepted->stream);
}

}  // namespace srt
