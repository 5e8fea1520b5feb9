#include "policy/network_policy.hpp"

#include <algorithm>
#include <climits>
#include <set>

#include "policy/network_keys.hpp"

namespace srt {
namespace {

NamedPorts ports_named_by(const RequestRuleSettings& rules) {
  NamedPorts index;
  const auto add = [&](const HostPattern& pattern) { index.add(pattern); };
  const auto add_targets = [&](const auto& entries) {
    for (const auto& entry : entries) std::ranges::for_each(entry.targets, add, &RuleTarget::host);
  };
  for (const auto* list : {&rules.allow_read, &rules.allow_write}) add_targets(*list);
  for (const auto* list : {&rules.ask_read, &rules.ask_write, &rules.deny_read, &rules.deny_write}) {
    add_targets(*list);
    for (const RuleEntry& entry : *list) add_targets(entry.unless);
  }
  return index;
}

std::unexpected<Refusal> final_refusal(auto& refused) {
  refused.error().question = nullptr;
  return failure_of(refused);
}

}  // namespace

NetworkPolicy::NetworkPolicy(NetworkSettings settings, std::shared_ptr<const Parents> parents,
                             std::shared_ptr<const NetworkPolicy> ceiling, std::shared_ptr<const HostLists> base)
    : settings_(std::move(settings)),
      ceiling_(std::move(ceiling)),
      parents_(std::move(parents)),
      ports_of_rules_(ports_named_by(settings_.rules)),
      lists_(std::move(settings_.allowed_domains), std::move(settings_.denied_domains), std::move(base)),
      stripped_(std::move(settings_.strip_response_headers)),
      rules_(settings_.rules),
      address_check_(lists_, settings_, ceiling_ ? &ceiling_->address_check_ : nullptr) {
  settings_.rules = {};
  if (settings_.tls_terminate) not_terminated_ = HostSet(std::move(settings_.tls_terminate->exclude_domains));
  if (settings_.mitm_proxy) for_mitm_proxy_ = HostSet(std::move(settings_.mitm_proxy->domains));
  for (std::string& name : stripped_) name = folded(name);
  std::ranges::sort(stripped_);
}

std::shared_ptr<const NetworkPolicy> NetworkPolicy::updated(NetworkSettings next) const {
  NetworkSettings present = settings_;
  present.strip_response_headers = stripped_;
  return std::make_shared<NetworkPolicy>(with_update(std::move(present), std::move(next)), parents_, ceiling_);
}

Decision NetworkPolicy::judge(std::string_view host, std::uint16_t port, Sight sight, const Answers& answers) const {
  if (!ceiling_) return judge_alone(host, port, sight, answers);
  Decision above = ceiling_->judge(host, port, sight, answers);
  if (!above && !above.error().question) return above;
  Decision own = judge_alone(host, port, sight, {});
  if (!own) return above ? final_refusal(own) : final_refusal(above);
  return above && !above->unlisted ? own : above;
}

Decision NetworkPolicy::judge_alone(std::string_view host, std::uint16_t port, Sight sight,
                                    const Answers& answers) const {
  auto canonical = Host::parse(host);
  if (!canonical) return refuse(Cause::malformed_host, "malformed host");
  Destination destination{std::move(*canonical), port};

  if (const HostPattern* entry = lists_.denied().match(destination)) {
    const auto& reasons = settings_.denied_domain_reasons;
    const auto reason = reasons.find(entry->text);
    return refuse(Cause::deny_list, reason != reasons.end() ? reason->second : reason_if_denied, entry->text);
  }
  if (destination.host.address() && address_check_.forbids(destination, *destination.host.address())) {
    return refuse(Cause::address_check, "it is a listed address", "deniedResolvedAddresses");
  }
  auto entry = admitting_entry(destination, sight, answers);
  if (entry) return Admission{std::move(destination), *entry};
  if (!settings_.reports_only || entry.error().cause != Cause::not_listed) return failure_of(entry);
  return Admission{.destination = std::move(destination), .unlisted = true};
}

OrRefusal<std::string_view> NetworkPolicy::admitting_entry(const Destination& destination, Sight sight,
                                                           const Answers& answers) const {
  auto named_by_rule = rules_.judge_connection(destination, terminates(destination), sight, answers);
  if (!named_by_rule) return failure_of(named_by_rule);
  if (const HostPattern* entry = lists_.allowed().match(destination)) return entry->text;
  if (*named_by_rule) return **named_by_rule;
  const bool may_ask = !settings_.strict_allowlist;
  if (may_ask && answers.find(Question::Kind::host) == true) return "approved";
  return std::unexpected(Refusal{.cause = Cause::not_listed,
                                 .reason = reason_if_unlisted,
                                 .question = may_ask ? std::make_shared<Question>() : nullptr});
}

// The ports between two named ones all fare alike, so one of them stands for the rest.
OrRefusal<> NetworkPolicy::judge_name(const Host& host) const {
  std::set<std::uint16_t> named;
  for (const NetworkPolicy* policy = this; policy != nullptr; policy = policy->ceiling_.get()) {
    policy->lists_.collect_named_ports(host, named);
    policy->ports_of_rules_.collect(host, named);
  }
  std::uint16_t other = 1;
  while (other < UINT16_MAX && named.contains(other)) ++other;

  Decision best = judge(host.text(), other, Sight::requests);
  for (auto port = named.begin(); !best && port != named.end(); ++port) {
    Decision next = judge(host.text(), *port, Sight::requests);
    if (next || (next.error().question && !best.error().question)) best = std::move(next);
  }
  return best ? OrRefusal<>() : failure_of(best);
}

OrRefusal<> NetworkPolicy::vet_unless_listed(const Admission& admission, Machine& machine) const {
  const Destination& destination = admission.destination;
  if (!destination.host.address()) return {};
  if (auto above = ceiling_ ? ceiling_->vet_unless_listed(admission, machine) : OrRefusal<>(); !above) return above;
  const HostPattern* entry = lists_.allowed().match(destination);
  if (!admission.unlisted && (entry == nullptr || entry->kind != HostPattern::Kind::range)) return {};
  const auto found = address_check_.classify(destination, *destination.host.address(), machine);
  if (!found) return {};
  return refuse(Cause::address_check, fmt::format("it is {}{}", name_of(*found), remedy_for(*found)));
}

OrRefusal<> NetworkPolicy::judge_request(Admission& admission, const RequestView& request,
                                         const Answers& answers) const {
  OrRefusal<> judged = rules_.judge_request(admission.destination, request, answers);
  if (ceiling_ && !judged) return final_refusal(judged);
  if (ceiling_) return ceiling_->judge_request(admission, request, answers);
  if (judged || judged.error().cause != Cause::request_not_listed || !settings_.reports_only) return judged;
  admission.unlisted = true;
  return {};
}

OrRefusal<> NetworkPolicy::judge_opacity() const {
  if (!settings_.refuse_opaque_tunnels) return ceiling_ ? ceiling_->judge_opacity() : OrRefusal<>();
  return refuse(Cause::opaque_tunnel, "refuseOpaqueTunnels", "refuseOpaqueTunnels");
}

OrRefusal<> NetworkPolicy::judge_local_port(std::uint16_t port) const {
  if (std::ranges::count(settings_.allow_local_ports, port) > 0) return {};
  return refuse(Cause::not_listed, "the proxy does not allow this local port");
}

bool NetworkPolicy::terminates(const Destination& destination) const {
  if (ceiling_ && ceiling_->settings_.tls_terminate) return ceiling_->terminates(destination);
  return settings_.tls_terminate && not_terminated_.match(destination) == nullptr;
}

std::size_t NetworkPolicy::max_tunnels() const {
  if (ceiling_ && ceiling_->settings_.tls_terminate) return ceiling_->max_tunnels();
  return settings_.tls_terminate->max_tunnels.value_or(settings_.serves_other_machines ? INT_MAX : 256);
}

Route NetworkPolicy::route(const Destination& destination, Parents::Traffic traffic) const {
  if (ceiling_ && !parents_) return ceiling_->route(destination, traffic);
  if (for_mitm_proxy_.match(destination) != nullptr) return {.socket_path = &settings_.mitm_proxy->socket_path};
  return {.parent = parents_ ? parents_->choose(destination, traffic) : nullptr};
}

std::optional<std::vector<Host>> NetworkPolicy::search_names(const Destination& destination) const {
  const Host& host = destination.host;
  if (host.text().contains('.') || host.address() || host.is_localhost_name()) return std::nullopt;
  std::optional<std::vector<Host>> names = ceiling_ ? ceiling_->search_names(destination) : std::nullopt;
  if (!ceiling_ && !settings_.search_domains.empty()) {
    names.emplace();
    for (const std::string& domain : settings_.search_domains) {
      if (auto name = Host::parse(host.text() + '.' + domain)) names->push_back(std::move(*name));
    }
  }
  if (names) std::erase_if(*names, [&](const Host& name) { return !may_stand_for(name, destination); });
  return names;
}

bool NetworkPolicy::may_stand_for(const Host& full_name, const Destination& destination) const {
  if (ceiling_ && !ceiling_->may_stand_for(full_name, destination)) return false;
  const Destination full{full_name, destination.port};
  return lists_.denied().match(full) == nullptr && !rules_.restricts_only(full, destination);
}

const SyntheticRanges& NetworkPolicy::synthetic_ranges() const {
  static const SyntheticRanges usual;
  if (settings_.synthetic_ranges) return *settings_.synthetic_ranges;
  return ceiling_ ? ceiling_->synthetic_ranges() : usual;
}

bool NetworkPolicy::strips(std::string_view response_field) const {
  if (ceiling_ && ceiling_->strips(response_field)) return true;
  return !stripped_.empty() && std::ranges::binary_search(stripped_, folded(response_field));
}

}  // namespace srt
