#include "proxy/exchange/attempt.hpp"

namespace srt {
namespace {

Task<Opened> departure_of(Socket& client) {
  while (client.can_send()) co_await next(client.changed());
  co_return refuse(Cause::client_left, "the client left");
}

}  // namespace

void Attempt::aim(std::string_view host, std::uint16_t port) {
  host_ = host;
  port_ = port;
}

void Attempt::describe_request(std::string_view method, std::string_view target, bool secure) {
  method_ = method;
  target_ = target;
  secure_ = secure;
}

OrRefusal<> Attempt::judge(Sight sight) {
  Decision decision = policy_->judge(host_, port_, sight);
  if (!decision) return failure_of(decision);
  admission_ = std::move(*decision);
  return {};
}

OrRefusal<> Attempt::judge_opacity() const {
  if (!client_.services.dialect.opaque_tunnels)
    return refuse(Cause::opaque_tunnel, "only TLS that is terminated may pass");
  if (!policy_->settings().refuse_opaque_tunnels) return {};
  return refuse(Cause::opaque_tunnel, "refuseOpaqueTunnels", "refuseOpaqueTunnels");
}

Task<Opened> Attempt::open_tunnel(Stream& client) {
  return race(client.loop(), departure_of(client.socket()),
              client_.services.connector.open_tunnel(policy_, destination()));
}

Task<Opened> Attempt::open_for_requests(Stream& client) {
  Connector& connector = client_.services.connector;
  return race(client.loop(), departure_of(client.socket()),
              secure_ ? connector.open_secure(policy_, destination()) : connector.open_plain(policy_, destination()));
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

  if (const auto violation = violation_for(refusal)) {
    client_.services.log.debug("{}", violation->line());
    client_.workload->report(*violation);
  } else {
    client_.services.log.debug("fail {} {}:{} ({})", name_of(protocol_), host_, port_, refusal.reason);
  }
}

std::optional<Violation> Attempt::violation_for(const Refusal& refusal) const {
  const auto as = [&](std::string kind, std::string target) {
    return Violation{std::move(kind), std::move(target), refusal.reason, refusal.rule};
  };
  const std::string address = fmt::format("{}:{}", host_, port_);
  switch (refusal.cause) {
    case Cause::malformed_host:
    case Cause::deny_list:
    case Cause::connection_rule:
    case Cause::not_listed:
    case Cause::address_check:
    case Cause::server_name: return as("network-outbound", address);
    case Cause::too_many_tunnels:
      if (!client_.workload->newly_out_of_tunnels()) return std::nullopt;
      break;
    case Cause::unparsable:
    case Cause::head_too_large:
    case Cause::client_left:
    case Cause::signature:
    case Cause::unknown_expectation: return std::nullopt;
    default:
      if (is_failure(refusal.cause)) return std::nullopt;
  }
  if (protocol_ == Protocol::socks) return as("socks-tunnel", address);
  return as("http-request", protocol_ == Protocol::connect ? "CONNECT " + address : request_line());
}

// The query stays out, since secrets travel there.
std::string Attempt::request_line() const {
  const auto path = target_.substr(0, target_.find_first_of("?#"));
  const std::string_view query = path.size() < target_.size() ? "?…" : "";
  // The target could not be read, so it may hold a password anywhere before an `@`.
  if (host_.empty()) return fmt::format("{} {}{}", method_, path.substr(path.rfind('@') + 1), query);
  const std::string authority = admission_ ? destination().authority(secure_ ? 443 : 80) : std::string(host_);
  return fmt::format("{} {}://{}{}{}", method_, secure_ ? "https" : "http", authority, path, query);
}

}  // namespace srt
