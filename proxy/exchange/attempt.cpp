#include "proxy/exchange/attempt.hpp"

namespace srt {
namespace {

Task<Dialer::Dialled> departure_of(Socket& client) {
  while (client.can_send()) co_await next(client.changed());
  co_return refuse(Cause::client_left, "the client left");
}

}  // namespace

OrRefusal<> Attempt::judge(std::string_view host, std::uint16_t port) {
  host_ = host;
  port_ = port;
  Decision decision = policy_->judge(host, port);
  if (!decision) return failure_of(decision);
  admission_ = std::move(*decision);
  return {};
}

Task<Dialer::Dialled> Attempt::dial(Stream& client) {
  return race(client.loop(), departure_of(client.socket()),
              client_.services.dialer.dial(destination(), policy_->guard()));
}

void Attempt::record_admission() {
  if (std::exchange(counted_, true)) return;
  client_.services.metrics.count_admission(protocol_);
  client_.services.log.debug("allow {} {}:{} (by {})", name_of(protocol_), host_, port_, admission_->rule);
}

void Attempt::record(const Refusal& refusal) {
  const bool failed = is_failure(refusal.cause);
  if (failed) record_admission();
  if (failed || !std::exchange(counted_, true)) client_.services.metrics.count_refusal(protocol_, refusal.cause);
  client_.services.log.debug("{} {} {}:{} ({})", failed ? "fail" : "deny", name_of(protocol_), host_, port_,
                             refusal.reason);
}

}  // namespace srt
