#include "proxy/tenancy/workload.hpp"

#include <cstdlib>

namespace srt {
namespace {

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::optional<std::string>(value) : std::nullopt;
}

std::optional<std::string> no_variable(const char* /*name*/) { return std::nullopt; }

std::atomic<std::uint64_t> accounts_opened = 0;

}  // namespace

Result<std::shared_ptr<const Parents>> parents_for(const NetworkSettings& settings, bool heeds_variables) {
  auto parents = Parents::from(settings.parent_proxy, heeds_variables ? variable : no_variable);
  if (!parents) return failure_of(parents);
  return std::make_shared<Parents>(std::move(*parents));
}

Account::Account(std::string workload, std::string of_subject)
    : id(++accounts_opened), name(std::move(workload)), subject(std::move(of_subject)) {}

NameTable& Account::name_table() {
  if (!names.load()) names.store(std::make_shared<NameTable>());
  return *names.load();
}

OrRefusal<Quota::Slot> Workload::take_connection_slot(Duration now) const {
  Quota::Slot slot = account().connections.take(limits().connections);
  if (!slot)
    return refuse(Cause::connection_limit, "this workload has too many connections open", "limits.connections");
  if (account().new_connections.admit(now, limits().new_connections_per_second)) return slot;
  return refuse(Cause::rate_limit, "this workload is opening connections too fast", "limits.newConnectionsPerSecond");
}

Quota::Slot Workload::take_tunnel_slot(std::size_t limit) const {
  if (account().tunnels.used() <= limit / 2) account().out_of_tunnels = false;
  return account().tunnels.take(limit);
}

}  // namespace srt
