#include "proxy/tenancy/client.hpp"

#include "certs/digest.hpp"

namespace srt {

Login make_login(std::string_view user, std::string_view password) {
  return {std::string(user), "sha256:" + certs::sha256_hex(password)};
}

std::shared_ptr<const ListenerRules> Client::listener() const {
  return listener_ ? std::shared_ptr<const ListenerRules>(configuration_, &configuration_->listener(*listener_))
                   : nullptr;
}

Identity Client::identity() const {
  return {listener_ ? configuration_->listener(*listener_).name : std::string_view(),
          address ? std::optional(address->address) : std::nullopt, proofs_.get()};
}

OrRefusal<std::shared_ptr<Workload>> Client::find_workload() const {
  return sandbox != nullptr ? sandbox->workload() : configuration_->identify(identity());
}

Identity::Proofs& Client::proofs() {
  if (!proofs_) proofs_ = std::make_unique<Identity::Proofs>();
  return *proofs_;
}

OrRefusal<> Client::admit(std::optional<Login> login, Duration now) {
  const bool same_login = proofs_ ? proofs_->login == login : !login;
  if (slot_ && same_login) return {};
  if (traffic) traffic->identity.clear();
  if (!same_login) proofs().login = std::move(login);

  auto found = find_workload();
  if (!found) return failure_of(found);
  if (workload_ && *found != workload_) return refuse(Cause::no_workload, "a connection cannot change its workload");
  workload_ = std::move(*found);
  if (slot_) return {};
  auto slot = workload_->take_connection_slot(now);
  if (!slot) return failure_of(slot);
  // Only now, so that what a workload is refused does not come out of the others' share.
  if (!configuration_->usage().new_connections.admit(now, configuration_->limits().new_connections_per_second)) {
    return refuse(Cause::rate_limit, "connections are coming too fast", "limits.newConnectionsPerSecond");
  }
  slot_ = std::move(*slot);
  return {};
}

bool Client::is_still_trusted_by(const ListenerRules& next) const {
  const ListenerRules& before = configuration_->listener(*listener_);
  if (before.proxy_protocol_from.has_value() != next.proxy_protocol_from.has_value()) return false;
  if (next.proxy_protocol_from && !(peer_ && next.proxy_protocol_from->contains(*peer_))) return false;
  return before.tls && next.tls ? next.tls->accepts_all_of(*before.tls) : !before.tls && !next.tls;
}

bool Client::follow(std::shared_ptr<const Configuration> configuration) {
  const bool still_trusted = !listener_ || is_still_trusted_by(configuration->listener(*listener_));
  configuration_ = std::move(configuration);
  if (!still_trusted) return false;
  if (!workload_) return true;
  auto found = find_workload();
  if (!found || &(*found)->account() != &workload_->account()) return false;
  workload_ = std::move(*found);
  return true;
}

BufferBudget Client::buffer_budget() const {
  return {workload_->account().buffered_bytes, workload_->limits().buffered_bytes,
          configuration_->usage().buffered_bytes, configuration_->limits().buffered_bytes};
}

void Client::cut(Cause cause) {
  if (!why_cut_) why_cut_ = cause;
  leave();
}

void Client::leave() {
  if (departures == nullptr) return;
  departures->clients.push_front(*this);
  departures->changed.notify_first();
}

}  // namespace srt
