// The part of an attempt that goes into the metrics, the logs and the violations.
#include "proxy/exchange/attempt.hpp"

namespace srt {

void Attempt::record_admission(std::optional<Endpoint> address) {
  if (std::exchange(counted_, true)) return;
  const std::string_view outcome = only_reported() ? "report" : "allow";
  const std::string_view rule = only_reported() ? "mode: report" : admission_->rule;
  client_.metrics().count_admission(protocol_, only_reported());
  client_.services.log.debug("{} {} {}:{} (by {})", outcome, name_of(protocol_), host_, port_, rule);
  if (client_.services.audit == nullptr) return;
  AuditRecord line = audit_record();
  line.address = address;
  line.via = route().direct() ? "" : "proxy";
  line.outcome = outcome;
  line.rule = rule;
  client_.services.audit->write(line);
}

void Attempt::record(const Refusal& refusal) {
  const bool failed = is_failure(refusal.cause);
  if (failed) record_admission();
  if (failed || !std::exchange(counted_, true)) client_.metrics().count_refusal(protocol_, refusal.cause);

  if (const auto violation = violation_for(refusal)) {
    client_.services.log.debug("{}", violation->line());
    if (client_.sandbox != nullptr) client_.sandbox->report(*violation);
  } else {
    client_.services.log.debug("fail {} {}:{} ({})", name_of(protocol_), host_, port_, refusal.reason);
  }
  if (client_.services.audit == nullptr) return;
  AuditRecord line = audit_record();
  line.outcome = failed ? "fail" : "deny";
  line.cause = name_of(refusal.cause);
  line.reason = refusal.reason;
  line.rule = refusal.rule;
  client_.services.audit->write(line);
}

AuditRecord Attempt::audit_record() const {
  AuditRecord line = client_.audit_record("decision");
  line.protocol = name_of(protocol_);
  line.host = admission_ ? destination().host.text() : host_;
  line.port = port_;
  line.method = method_;
  // A target that could not be read may hold a password.
  if (!host_.empty()) line.path = target_.substr(0, target_.find_first_of("?#"));
  line.access = access_;
  return line;
}

std::optional<Violation> Attempt::violation_for(const Refusal& refusal) const {
  if (!workload_) return std::nullopt;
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
      if (!workload_->newly_out_of_tunnels()) return std::nullopt;
      break;
    case Cause::unparsable:
    case Cause::head_too_large:
    case Cause::client_left:
    case Cause::signature:
    case Cause::no_workload:
    case Cause::login_required:
    case Cause::connection_limit:
    case Cause::rate_limit:
    case Cause::unknown_expectation: return std::nullopt;
    default:
      if (is_failure(refusal.cause)) return std::nullopt;
  }
  if (protocol_ == Protocol::socks) return as("socks-tunnel", address);
  if (protocol_ == Protocol::transparent) return as("network-outbound", address);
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
