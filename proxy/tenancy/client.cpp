#include "proxy/tenancy/client.hpp"

#include "certs/digest.hpp"
#include "proxy/tenancy/roster.hpp"

namespace srt {
namespace {

template <class T>
std::shared_ptr<T> with_own_count(const std::shared_ptr<T>& shared) {
  return {std::make_shared<std::shared_ptr<T>>(shared), shared.get()};
}

}  // namespace

Login make_login(std::string_view user, std::string_view password) {
  return {std::string(user), "sha256:" + certs::sha256_hex(password),
          std::string(Token::is_shaped_like(password) ? password : "")};
}

std::shared_ptr<const ListenerRules> Client::listener() const {
  return listener_ ? std::shared_ptr<const ListenerRules>(configuration_, &configuration_->listener(*listener_))
                   : nullptr;
}

Identity Client::identity() const {
  Identity identity{listener_ ? configuration_->listener(*listener_).name : std::string_view(),
                    address ? std::optional(address->address) : std::nullopt};
  if (!proofs_) return identity;
  identity.certificate_names = proofs_->certificate_names;
  if (proofs_->login) identity.login = &*proofs_->login;
  if (proofs_->token && *proofs_->token) identity.token = &**proofs_->token;
  return identity;
}

OrRefusal<std::shared_ptr<Workload>> Client::find_workload(Duration now) {
  if (sandbox != nullptr) return sandbox->workload();
  auto found =
      configuration_->directory().identify(identity(), [this](const Match& match) { return is_vouched_for_by(match); });
  const bool needs_login = !found && found.error().cause == Cause::login_required;
  if (needs_login && listener_ && !configuration_->listener(*listener_).takes_logins)
    return refuse(Cause::no_workload, "no workload matches this client");
  if (needs_login && proofs_ && proofs_->token && !*proofs_->token) {
    found.error().reason += "; " + proofs_->token->error().message;
  }
  if (!found) return failure_of(found);
  if (!found->subjects) return std::move(found->workload);
  const Token& token = **proofs_->token;
  if (const Result<> valid = token.check_time(std::chrono::floor<std::chrono::seconds>(wall_time())); !valid)
    return refuse(Cause::login_required, valid.error().message);
  return found->subjects->workload_for(token, *found->workload, now);
}

bool Client::is_vouched_for_by(const Match& match) {
  const auto keys = static_cast<const WorkloadEntry&>(match).keys->keys();
  auto& verdicts = proofs_->verdicts;
  std::erase_if(verdicts, [](const auto& verdict) { return verdict.first.expired(); });
  for (const auto& [known, verdict] : verdicts) {
    if (known.lock() == keys) return verdict;
  }
  return verdicts.emplace_back(keys, keys->verifies(**proofs_->token)).second;
}

Client::Proofs& Client::proofs() {
  if (!proofs_) proofs_ = std::make_unique<Proofs>(*this);
  return *proofs_;
}

void Client::take_login(std::optional<Login> login) {
  Proofs& own = proofs();
  own.token.reset();
  own.verdicts.clear();
  own.login = std::move(login);
  if (own.login && !own.login->token.empty()) own.token = Token::parse(own.login->token);
}

void Client::join(std::shared_ptr<Workload> workload) {
  if (slot_) slot_in_group_ = workload->group().connections.take(SIZE_MAX);
  if (traffic) traffic->identity.clear();
  workload_ = std::move(workload);
  for_requests_.reset();
  if (roster != nullptr && !has_left_) roster->file(*this);
}

OrRefusal<> Client::identify(Duration now) {
  auto found = find_workload(now);
  if (!found) return failure_of(found);
  join(std::move(*found));
  return {};
}

OrRefusal<> Client::admit(std::optional<Login> login, Duration now) {
  const bool same_login = proofs_ ? proofs_->login == login : !login;
  if (slot_ && same_login) return {};
  if (traffic) traffic->identity.clear();
  if (!same_login) take_login(std::move(login));
  auto found = find_workload(now);
  if (!found) return failure_of(found);
  if (workload_ && &(*found)->account() != &workload_->account())
    return refuse(Cause::no_workload, "a connection cannot change its workload");
  join(std::move(*found));
  if (slot_) return {};

  auto slot = workload_->take_connection_slot(now);
  if (!slot) return failure_of(slot);
  // Only now, so that what a workload is refused does not come out of the others' share.
  if (!configuration_->usage().new_connections.admit(now, configuration_->limits().new_connections_per_second)) {
    return refuse(Cause::rate_limit, "connections are coming too fast", "limits.newConnectionsPerSecond");
  }
  slot_ = std::move(*slot);
  slot_in_group_ = workload_->group().connections.take(SIZE_MAX);
  return {};
}

bool Client::is_still_trusted_by(const ListenerRules& next) const {
  const ListenerRules& before = configuration_->listener(*listener_);
  if (before.proxy_protocol_from.has_value() != next.proxy_protocol_from.has_value()) return false;
  if (next.proxy_protocol_from && !(peer_ && next.proxy_protocol_from->contains(*peer_))) return false;
  return before.tls && next.tls ? next.tls->accepts_all_of(*before.tls) : !before.tls && !next.tls;
}

bool Client::follow(std::shared_ptr<const Configuration> configuration, Duration now) {
  const bool still_trusted = !listener_ || is_still_trusted_by(configuration->listener(*listener_));
  configuration_ = std::move(configuration);
  if (!still_trusted) return false;
  if (!workload_) return true;
  auto found = find_workload(now);
  if (!found || &(*found)->account() != &workload_->account()) return false;
  join(std::move(*found));
  return true;
}

Client::Snapshot Client::snapshot_for_request() {
  if (!workload_) return {};
  if (!for_requests_ || !workload_->still_has(*for_requests_->policy))
    for_requests_ = std::make_unique<Snapshot>(with_own_count(workload_), with_own_count(workload_->policy()));
  return *for_requests_;
}

BufferBudget Client::buffer_budget() const {
  Quota& overall = configuration_->usage().buffered_bytes;
  if (!workload_) return {overall, 0, overall, 0};  // It is only being told why it is refused.
  return {workload_->account().buffered_bytes, workload_->limits().buffered_bytes, overall,
          configuration_->limits().buffered_bytes};
}

void Client::cut(Cause cause) {
  if (!why_cut_) why_cut_ = cause;
  leave();
}

void Client::leave() {
  has_left_ = true;
  if (roster != nullptr) roster->note_departure(*this);
}

}  // namespace srt
