#include "proxy/exchange/attempt.hpp"

#include "proxy/exchange/revocation.hpp"

namespace srt {
namespace {

void move_on(Errand& tunnel, const std::optional<Endpoint>& address) {
  constexpr std::size_t max_remembered = 64;
  const std::optional<Endpoint> before = std::exchange(tunnel.address, address);
  auto& earlier = tunnel.earlier_addresses;
  if (!before || before == address || std::ranges::count(earlier, before->address) > 0) return;
  if (earlier.size() == max_remembered) earlier.erase(earlier.begin());
  earlier.push_back(before->address);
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
  Decision decision = policy_->judge(host_, port_, sight, answers_);
  if (!decision && is_approved_already(decision.error())) decision = judge_as_approved(sight, decision.error());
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

std::array<Vault*, 2> Attempt::vaults() const {
  return {workload_->vault(), client_.sandbox != nullptr ? client_.sandbox->vault() : nullptr};
}

bool Attempt::has_secret_for_host() const {
  return std::ranges::any_of(vaults(),
                             [&](const Vault* vault) { return vault && vault->has_secret_for(destination()); });
}

OrRefusal<> Attempt::judge_opacity() const {
  if (!client_.services.dialect.opaque_tunnels) {
    return refuse(Cause::opaque_tunnel, "only TLS that is terminated may pass");
  }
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

}  // namespace srt
