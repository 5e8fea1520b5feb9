#include "policy/workloads.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "policy/network_keys.hpp"

namespace srt {
namespace {

// A host name is taken to be beyond loopback. Only the running proxy can tell where an activated socket listens.
bool serves_other_machines(const ListenerSettings& listener) {
  if (listener.proxy_protocol_from) return true;
  if (listener.address.starts_with("unix:") || listener.address.starts_with("systemd:")) return false;
  const auto endpoint = listening_endpoint(listener.address);
  return !endpoint || !endpoint->address.is_loopback();
}

}  // namespace

std::optional<Endpoint> listening_endpoint(std::string_view address) {
  const auto parts = Authority::split(address);
  if (!parts || !parts->port) return std::nullopt;
  const bool is_localhost = equal_ignoring_case(parts->host, "localhost");
  const auto host = IpAddress::parse(parts->host.empty() ? "::" : is_localhost ? "127.0.0.1" : parts->host);
  return host ? std::optional(Endpoint{*host, parse_port(*parts->port).value_or(0)}) : std::nullopt;
}

WorkloadSettings with_inheritance(WorkloadSettings workload, const Settings& top) {
  inherit_network(workload.network, top.network);
  workload.mode = workload.mode.value_or(top.mode);
  workload.network.reports_only = workload.mode == Enforcement::report;
  workload.network.closes_private_ranges = true;
  return workload;
}

std::vector<WorkloadSettings> effective_workloads(const Settings& settings) {
  std::vector<WorkloadSettings> all;
  all.reserve(settings.workloads.size());
  for (const WorkloadSettings& workload : settings.workloads) all.push_back(with_inheritance(workload, settings));
  if (!all.empty()) return all;
  all.push_back({.name = std::string(default_workload),
                 .network = settings.network,
                 .credentials = settings.credentials,
                 .mode = settings.mode});
  all.back().network.reports_only = settings.mode == Enforcement::report;
  all.back().network.closes_private_ranges =
      settings.listens_beyond_loopback || std::ranges::any_of(settings.listeners, serves_other_machines);
  return all;
}

void WorkloadMatcher::add(const WorkloadSettings& workload) {
  const MatchSettings& match = workload.match;
  workloads_.push_back({match.listeners, match.sources.empty() ? std::nullopt : std::optional(IpSet(match.sources)),
                        match.client_names, match.user_ids, match.user.value_or(workload.name), match.password_hash});
}

bool WorkloadMatcher::Conditions::met_apart_from_login(const Identity& client) const {
  if (!listeners.empty() && std::ranges::count(listeners, client.listener) == 0) return false;
  if (sources && !(client.source && sources->contains(*client.source))) return false;
  if (!user_ids.empty() && std::ranges::count(user_ids, client.user_id) == 0) return false;
  if (client_names.empty()) return true;
  if (client.proofs == nullptr) return false;
  const auto& proven = client.proofs->certificate_names;
  return std::ranges::find_first_of(proven, client_names) != proven.end();
}

OrRefusal<std::size_t> WorkloadMatcher::find(const Identity& client) const {
  const Login* login = client.proofs != nullptr && client.proofs->login ? &*client.proofs->login : nullptr;
  bool login_would_help = false;
  bool password_was_wrong = false;
  for (std::size_t at = 0; at < workloads_.size(); ++at) {
    const Conditions& conditions = workloads_[at];
    if (!conditions.met_apart_from_login(client)) continue;
    if (!conditions.password_hash) {
      if (password_was_wrong) break;
      return at;
    }
    login_would_help = true;
    if (login == nullptr || login->user != conditions.user) continue;
    // The time that this takes can tell only of a hash, which is no help in finding the password.
    if (login->password_hash == *conditions.password_hash) return at;
    password_was_wrong = true;
  }
  if (login_would_help) {
    return refuse(Cause::login_required, login != nullptr ? "wrong user or password" : "a login is required");
  }
  return refuse(Cause::no_workload, "no workload matches this client");
}

bool WorkloadMatcher::heeds_login(const Identity& client) const {
  const auto first =
      std::ranges::find_if(workloads_, [&](const Conditions& each) { return each.met_apart_from_login(client); });
  return first != workloads_.end() && first->password_hash;
}

}  // namespace srt
