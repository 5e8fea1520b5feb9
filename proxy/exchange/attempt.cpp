#include "proxy/exchange/attempt.hpp"

namespace srt {
namespace {

OrRefusal<> judge_again(Attempt& attempt, const Errand& errand) {
  if (auto judged = attempt.judge(errand.sight); !judged) return judged;
  if (errand.sight == Sight::nothing || errand.upgraded) {
    if (auto allowed = attempt.policy()->judge_opacity(); !allowed) return allowed;
  }
  if (!errand.address || !errand.direct) return {};
  std::vector<IpAddress> addresses = errand.earlier_addresses;
  addresses.push_back(errand.address->address);
  for (const IpAddress& address : addresses) {
    const auto vetted = attempt.policy()->guard().vet(errand.destination, address, attempt.client().services.machine);
    if (!vetted) return refuse(Cause::address_check, fmt::format("it is connected to {}", name_of(vetted.error())));
  }
  return {};
}

void move_on(Errand& tunnel, const std::optional<Endpoint>& address) {
  constexpr std::size_t max_remembered = 64;
  const std::optional<Endpoint> before = std::exchange(tunnel.address, address);
  auto& earlier = tunnel.earlier_addresses;
  if (!before || before == address || std::ranges::count(earlier, before->address) > 0) return;
  if (earlier.size() == max_remembered) earlier.erase(earlier.begin());
  earlier.push_back(before->address);
}

}  // namespace

void revoke_if_denied(Client& client) {
  if (!client.errand || !client.errand->under_way) return;
  Attempt attempt(client, client.errand->protocol);
  attempt.aim(client.errand->destination.host.text(), client.errand->destination.port);
  const OrRefusal<> allowed = judge_again(attempt, *client.errand);
  if (allowed) return;
  attempt.record(allowed.error());
  client.revoke();
}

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
  Decision decision = policy_->judge(host_, port_, sight, answers_);
  const Question* question = decision ? nullptr : decision.error().question.get();
  if (question != nullptr && question->kind == Question::Kind::host && is_approved_already()) {
    Answers approval = answers_;
    approval.add(*question, true);
    decision = policy_->judge(host_, port_, sight, approval);
  }
  if (!decision) return failure_of(decision);
  admission_ = std::move(*decision);
  return policy_->vet_if_unlisted(*admission_, client_.services.machine);
}

OrRefusal<> Attempt::judge_request(const RequestView& request) {
  if (client_.services.audit != nullptr) access_ = is_read(request) ? "read" : "write";
  return policy_->judge_request(*admission_, request, answers_);
}

Route Attempt::route() const {
  const bool is_plain = protocol_ == Protocol::http && !secure_;
  return policy_->route(destination(), is_plain ? Parents::Traffic::plain_http : Parents::Traffic::tunnel);
}

OrRefusal<> Attempt::judge_opacity() const {
  if (!client_.services.dialect.opaque_tunnels)
    return refuse(Cause::opaque_tunnel, "only TLS that is terminated may pass");
  return policy_->judge_opacity();
}

OrRefusal<> Attempt::judge_as_opaque() {
  if (auto judged = judge(Sight::nothing); !judged) return judged;
  return judge_opacity();
}

Task<Opened> Attempt::open_tunnel(Stream& client) {
  return race(client.loop(), departure_of<Opened>(client.socket()),
              client_.services.connector.open_tunnel(policy_, destination(), workload_->account().name));
}

Task<Opened> Attempt::open_for_requests(http::Channel& client, tls::Versions versions) {
  Connector& connector = client_.services.connector;
  const std::string& name = workload_->account().name;
  return race(client_.services.loop, departure_of<Opened>(client),
              secure_ ? connector.open_secure(policy_, destination(), name, versions)
                      : connector.open_plain(policy_, destination(), name));
}

void Attempt::begin_errand(Stream* origin, Sight sight) {
  const auto address = origin != nullptr ? origin->socket().dialled : std::nullopt;
  record_admission(address);
  // A request in a tunnel is part of that tunnel's errand.
  if (client_.errand && client_.errand->under_way) {
    move_on(*client_.errand, address);
  } else {
    client_.errand = {destination(), address, {}, protocol_, sight};
  }
  client_.errand->direct = route().direct();
  if (answers_.find(Question::Kind::host) == true) client_.errand->approved = true;
  if (client_.workload() != workload_) revoke_if_denied(client_);  // The settings were reloaded while we dialled.
}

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
