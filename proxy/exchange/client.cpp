#include "proxy/exchange/client.hpp"

#include "certs/digest.hpp"

namespace srt {

Login make_login(std::string_view user, std::string_view password) {
  return {std::string(user), "sha256:" + certs::sha256_hex(password)};
}

Client::~Client() {
  if (has_own_origins) services.origins.close_those_of(id);
  if (services.audit == nullptr) return;
  AuditRecord record = audit_record("connection");
  record.outcome = revoked_ ? "revoked" : "closed";
  record.totals = {bytes_[0], bytes_[1], services.loop.now() - opened_};
  if (errand) {
    record.protocol = name_of(errand->protocol);
    record.host = errand->destination.host.text();
    record.port = errand->destination.port;
    record.address = errand->address;
  }
  services.audit->write(record);
}

std::shared_ptr<const Door> Client::door() const {
  return door_ ? std::shared_ptr<const Door>(directory_, &directory_->door(*door_)) : nullptr;
}

Identity Client::identity() const {
  return {door_ ? directory_->door(*door_).name : std::string_view(),
          address ? std::optional(address->address) : std::nullopt, proofs_.get()};
}

OrRefusal<std::shared_ptr<Workload>> Client::find_workload() const {
  return sandbox != nullptr ? sandbox->workload() : directory_->identify(identity());
}

Identity::Proofs& Client::proofs() {
  if (!proofs_) proofs_ = std::make_unique<Identity::Proofs>();
  return *proofs_;
}

void Client::prove_names(std::vector<std::string> names) { proofs().certificate_names = std::move(names); }

OrRefusal<> Client::admit(std::optional<Login> login) {
  const bool same_login = proofs_ ? proofs_->login == login : !login;
  if (slot_ && same_login) return {};
  if (!same_login) proofs().login = std::move(login);

  auto found = find_workload();
  if (!found) return failure_of(found);
  if (workload_ && *found != workload_) return refuse(Cause::no_workload, "a connection cannot change its workload");
  workload_ = std::move(*found);
  if (slot_) return {};
  auto slot = workload_->take_connection_slot(services.loop.now());
  if (!slot) return failure_of(slot);
  // Only now, so that what a workload is refused does not come out of the others' share.
  if (!services.new_connections.admit(services.loop.now(), services.limits.new_connections_per_second)) {
    return refuse(Cause::rate_limit, "connections are coming too fast", "limits.newConnectionsPerSecond");
  }
  slot_ = std::move(*slot);
  return {};
}

bool Client::door_still_trusts(const Door& next) const {
  const Door& before = directory_->door(*door_);
  if (before.proxy_protocol_from.has_value() != next.proxy_protocol_from.has_value()) return false;
  if (next.proxy_protocol_from && !(peer_ && next.proxy_protocol_from->contains(*peer_))) return false;
  return before.tls && next.tls ? next.tls->accepts_all_of(*before.tls) : !before.tls && !next.tls;
}

bool Client::follow(std::shared_ptr<const Directory> directory) {
  const bool still_trusted = !door_ || door_still_trusts(directory->door(*door_));
  directory_ = std::move(directory);
  if (!still_trusted) return false;
  if (!workload_) return true;
  auto found = find_workload();
  if (!found || &(*found)->account() != &workload_->account()) return false;
  workload_ = std::move(*found);
  return true;
}

const WorkloadMetrics& Client::metrics() const {
  return workload_ ? workload_->account().metrics : services.metrics.unmatched();
}

BufferBudget Client::buffer_budget() const {
  return {workload_->account().buffered_bytes, workload_->limits().buffered_bytes, services.buffered_bytes,
          services.limits.buffered_bytes};
}

void Client::count(Direction direction, std::size_t bytes) {
  if (bytes == 0) return;
  bytes_[std::to_underlying(direction)] += bytes;
  count_bytes(direction == Direction::to_origin ? metrics().bytes_to_origin : metrics().bytes_to_client, bytes);
}

AuditRecord Client::audit_record(std::string_view event) const {
  return {.event = event,
          .connection = id,
          .workload = workload_ ? workload_->account().name : std::string_view(),
          .listener = identity().listener,
          .client = address,
          .command = sandbox != nullptr ? sandbox->command_id() : std::string_view(),
          .user_id = sandbox != nullptr ? sandbox->user() : std::nullopt};
}

void Client::revoke() {
  if (!std::exchange(revoked_, true)) services.metrics.connections_revoked->Increment();
  ending_.notify_first();
}

}  // namespace srt
