#include "proxy/ingress/other_tls.hpp"

#include "proxy/io/timer.hpp"
#include "proxy/tls/client_hello.hpp"

namespace srt {
namespace {

enum class Alert : char { internal_error = 80, no_application_protocol = 120 };

Task<> end_with_alert(Stream& stream, Alert alert, const Limits& limits) {
  constexpr std::string_view start_of_fatal_alert("\x15\x03\x03\x00\x02\x02", 6);
  stream.write(std::string(start_of_fatal_alert) + std::to_underlying(alert));
  return stream.close_gently(limits);
}

}  // namespace

Task<std::optional<std::string>> peek_other_protocol(Stream& stream, Timer& deadline) {
  using Finding = tls::HelloReader::Finding;
  tls::HelloReader hello;
  for (Finding finding = Finding::need_more; finding == Finding::need_more;) {
    const auto [status, bytes] = stream.read();
    if (status == Stream::Status::data) {
      finding = hello.feed(bytes);
      continue;
    }
    if (status != Stream::Status::blocked || deadline.expired()) break;
    co_await any_of(stream.changed(), deadline);
  }
  stream.unread(hello.bytes_fed());
  co_return hello.other_protocol();
}

Task<std::optional<Tunnel>> serve_other_tls(Attempt& attempt, std::string protocol, std::unique_ptr<Stream> stream,
                                            std::unique_ptr<Stream> origin) {
  const Limits& limits = attempt.client().services.limits;
  OrRefusal<> allowed = co_await attempt.settle_as_opaque(stream->socket());
  if (!allowed) {
    Refusal& refusal = allowed.error();
    refusal.reason = fmt::format("TLS for {} is not HTTP, and cannot be read: {}", protocol, refusal.reason);
    attempt.record(refusal);
    co_await end_with_alert(*stream, Alert::no_application_protocol, limits);
    co_return std::nullopt;
  }
  Opened opened = std::move(origin);
  if (*opened == nullptr) opened = co_await attempt.open_tunnel(*stream);
  if (opened) co_return opaque_tunnel(attempt, std::move(stream), std::move(*opened));
  attempt.record(opened.error());
  co_await end_with_alert(*stream, Alert::internal_error, limits);
  co_return std::nullopt;
}

}  // namespace srt
