#include "policy/suggestion.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "policy/network_policy.hpp"
#include "policy/rule_path.hpp"
#include "policy/workloads.hpp"

namespace srt {
namespace {

constexpr int audit_format = 1;

std::optional<std::int64_t> number_at(const json::Value& record, std::string_view key) {
  const json::Value* value = record.find(key);
  return value != nullptr ? value->integer() : std::nullopt;
}

std::optional<Destination> destination_of(std::string_view authority) {
  const auto parts = Authority::split(authority);
  const auto host = parts && parts->port ? Host::parse(parts->host) : std::nullopt;
  const auto port = host ? parse_port(*parts->port) : std::nullopt;
  return port ? std::optional(Destination{*host, *port}) : std::nullopt;
}

// The address check of some settings, on a machine that has no addresses of its own.
class BareAddressCheck : Machine {
 public:
  explicit BareAddressCheck(NetworkSettings settings) : policy_(std::move(settings)) {}

  std::optional<AddressClass> operator()(const Destination& destination, const IpAddress& address) {
    return policy_.address_check().classify(destination, address, *this);
  }

 private:
  bool is_interface_address(const IpAddress& /*address*/) override { return false; }
  [[nodiscard]] std::span<const Endpoint> own_listeners() const override { return {}; }

  NetworkPolicy policy_;
};

// As they will be once allowedDomains has been replaced, wherever they are then used.
NetworkSettings at_their_strictest(NetworkSettings settings) {
  settings.allowed_domains.clear();
  settings.closes_private_ranges = true;
  return settings;
}

// Both are objects of lists. Only the keys that `object` had before are searched, since the new ones may be many.
void extend_lists(json::Value& object, const json::Object& additions) {
  auto& members = *object.get<json::Object>();
  const auto old_count = std::ssize(members);
  for (const json::Member& addition : additions) {
    const auto old_end = members.begin() + old_count;
    const auto found = std::ranges::find(members.begin(), old_end, addition.key, &json::Member::key);
    if (found == old_end) {
      members.push_back(addition);
    } else {
      std::ranges::copy(*addition.value.get<json::Array>(), std::back_inserter(*found->value.get<json::Array>()));
    }
  }
}

void remove_mode(json::Value& object) {
  std::erase_if(*object.get<json::Object>(), [](const json::Member& each) { return each.key == "mode"; });
}

void remove_listed(std::set<std::string>& destinations, const WorkloadSettings& pattern) {
  const HostSet allowed(pattern.network.allowed_domains);
  std::erase_if(destinations,
                [&](const std::string& entry) { return allowed.match(*destination_of(entry)) != nullptr; });
}

}  // namespace

Result<> Suggestion::note(std::string_view line) {
  if (trimmed(line, " \t\r").empty()) return {};
  const auto record = json::parse(line);
  const auto version = record ? number_at(*record, "v") : std::nullopt;
  ++(version ? records_ : unreadable_);
  if (!version) return {};
  if (*version != audit_format) {
    return fail("it has lines in format {}, and this version reads format {}", *version, audit_format);
  }

  const std::string_view outcome = record->text_at("outcome");
  if (record->text_at("event") != "decision") return {};
  const auto host = Host::parse(record->text_at("host"));
  const auto port = parse_port(std::to_string(number_at(*record, "port").value_or(0)));
  if (outcome != "allow" && outcome != "report") {
    if (host && port) note_refusal(*record, {*host, *port});
  } else if (host && port) {
    note_admission(*record, {*host, *port});
  } else {
    ++unreadable_;
  }
  if (entries_ > max_entries) {
    return fail("it holds more than {} distinct destinations, paths and clients", max_entries);
  }
  return {};
}

void Suggestion::note_admission(const json::Value& record, const Destination& destination) {
  Seen& seen = by_workload_[std::string(record.text_at("workload"))];
  const auto add = [&](std::set<std::string>& set, std::string entry) {
    entries_ += set.insert(std::move(entry)).second ? 1 : 0;
  };
  add(seen.destinations, destination.authority());
  seen.template_name = record.text_at("template");
  if (const auto client = destination_of(record.text_at("client"))) add(seen.sources, client->host.text());

  const auto dialled = record.text_at("via").empty() ? destination_of(record.text_at("address")) : std::nullopt;
  const auto address = dialled && !destination.host.address() ? dialled->host.address() : std::nullopt;
  static BareAddressCheck closed_to_all(at_their_strictest({}));
  if (address && closed_to_all(destination, *address)) {
    entries_ += seen.closed_addresses[destination.authority()].insert(*address).second ? 1 : 0;
  }
  if (record.text_at("outcome") != "report") return;
  Seen& reported = reported_[{seen.template_name, std::string(record.text_at("workload"))}];
  reported.destinations.insert(destination.authority());
  if (const std::string_view path = record.text_at("path"); path.starts_with('/')) {
    const auto list = record.text_at("access") == "read" ? &Seen::reads : &Seen::writes;
    const std::string entry = destination.authority() + without_wildcards(path);
    add(seen.*list, entry);
    (reported.*list).insert(entry);
  }
}

void Suggestion::note_refusal(const json::Value& record, const Destination& destination) {
  if (record.text_at("cause") == "not_listed") entries_ += enforced_.emplace(record.text_at("template")).second ? 1 : 0;
  if (!record.text_at("reason").contains(name_of(AddressClass::private_range))) return;
  entries_ += kept_out_.insert(destination.authority()).second ? 1 : 0;
}

Result<json::Value> Suggestion::settings(const LoadedSettings* base, std::vector<std::string>& warnings) const {
  if (records_ == 0) return fail("it holds no line of an audit log");
  if (unreadable_ > 0) warnings.push_back(fmt::format("{} line(s) could not be read, and were left out", unreadable_));
  for (const std::string& entry : kept_out_) {
    warnings.push_back(entry + " was refused for its private address; network.allowedResolvedAddresses can open that");
  }
  if (base == nullptr) return from_nothing(warnings);

  json::Value document = base->document;
  remove_mode(document);
  const Settings& before = base->settings;
  if (!before.has_workloads) fill_in(document, sole_workload(before), seen_by(default_workload), warnings);
  std::set<std::string_view> in_file{before.has_workloads ? "" : default_workload};
  for (const WorkloadSettings& workload : before.workloads) in_file.insert(workload.name);
  const auto without_mode = [&](const char* key, std::size_t at) -> json::Value& {
    json::Value& owner = document.find_or_add(key, {}).get<json::Array>()->at(at);
    remove_mode(owner);
    return owner;
  };
  for (std::size_t at = 0; at < before.workloads.size(); ++at) {
    const WorkloadSettings& workload = before.workloads[at];
    Seen seen = seen_by(workload.name);
    if (const WorkloadSettings* pattern = template_of(workload, before)) remove_listed(seen.destinations, *pattern);
    fill_in(without_mode("workloads", at), with_inheritance(workload, before), seen, warnings);
  }
  // A template also serves workloads that the log has never seen, so it loses nothing.
  for (std::size_t at = 0; at < before.templates.size(); ++at) {
    json::Value& owner = without_mode("templates", at);
    const WorkloadSettings pattern = with_inheritance(before.templates[at], before);
    Seen seen = reported_under(pattern, before, in_file, warnings);
    if (seen.destinations.empty()) continue;
    remove_listed(seen.destinations, pattern);
    json::Array kept;
    for (const HostPattern& entry : pattern.network.allowed_domains) kept.emplace_back(entry.text);
    fill_in(owner, pattern, seen, warnings);
    extend_lists(owner.find_or_add("network", {}), {{"allowedDomains", std::move(kept)}});
  }
  for (const auto& [name, seen] : by_workload_) {
    if (!in_file.contains(name) && template_of({.template_name = seen.template_name}, before) == nullptr) {
      warnings.push_back("the settings have no workload " + name + ", so its traffic was left out");
    }
  }
  return document;
}

Result<json::Value> Suggestion::from_nothing(std::vector<std::string>& warnings) const {
  json::Value document = json::Object{};
  if (by_workload_.empty() || (by_workload_.size() == 1 && by_workload_.contains(default_workload))) {
    fill_in(document, {}, seen_by(default_workload), warnings);
    return document;
  }
  json::Array workloads;
  std::set<std::string> taken;
  for (const auto& [name, seen] : by_workload_) {
    const auto is_new = [&](const std::string& source) { return taken.insert(source).second; };
    if (seen.sources.empty() || !std::ranges::all_of(seen.sources, is_new)) {
      return fail("its workloads cannot be told apart by their addresses; give --settings FILE");
    }
    const json::Object match = {{"sources", json::Array(seen.sources.begin(), seen.sources.end())}};
    fill_in(workloads.emplace_back(json::Object{{"name", name}, {"match", match}}), {}, seen, warnings);
  }
  warnings.emplace_back(
      "each workload is matched by the addresses seen; give --settings FILE to keep your own matches");
  document.find_or_add("workloads", std::move(workloads));
  return document;
}

void Suggestion::open_addresses(json::Value& network, const NetworkSettings& before, const Seen& seen,
                                std::vector<std::string>& warnings) {
  BareAddressCheck as_it_was(before);
  BareAddressCheck as_it_will_be(at_their_strictest(before));
  json::Object additions;
  for (const auto& [entry, addresses] : seen.closed_addresses) {
    if (!HostPattern::parse(entry, HostPattern::Form::host_port)) continue;
    const Destination destination = *destination_of(entry);
    json::Array opened;
    for (const IpAddress& address : addresses) {
      // The log may be older than a deny, which must not be undone.
      const auto found = as_it_was(destination, address);
      if (found == AddressClass::listed || found == AddressClass::deny_listed) continue;
      if (!as_it_will_be(destination, address)) continue;
      opened.emplace_back(address.text());
      warnings.push_back(
          fmt::format("{} is opened to {}, which led there; the address check would refuse it", address.text(), entry));
    }
    if (!opened.empty()) additions.push_back({entry, std::move(opened)});
  }
  if (!additions.empty()) extend_lists(network.find_or_add("allowedResolvedAddresses", json::Object{}), additions);
}

Suggestion::Seen Suggestion::seen_by(std::string_view workload) const {
  const auto found = by_workload_.find(workload);
  return found != by_workload_.end() ? found->second : Seen();
}

// For the workloads that came through the admin API. Nothing, if one that enforces would get it too.
Suggestion::Seen Suggestion::reported_under(const WorkloadSettings& base, const Settings& settings,
                                            const std::set<std::string_view>& in_file,
                                            std::vector<std::string>& warnings) const {
  const auto enforces = [&](const WorkloadSettings& each) {
    return each.template_name == base.name && each.mode == Enforcement::enforce;
  };
  const bool may_grow = base.mode == Enforcement::report && !enforced_.contains(base.name) &&
                        std::ranges::none_of(settings.workloads, enforces);
  Seen all;
  for (auto at = reported_.lower_bound({base.name, ""}); at != reported_.end() && at->first.first == base.name; ++at) {
    const std::string& name = at->first.second;
    const Seen& seen = at->second;
    if (in_file.contains(name)) continue;
    if (!may_grow) {
      for (const std::string& entry : seen.destinations) {
        warnings.push_back(
            fmt::format("{} was reported for {}, and is left out of the template {}, since workloads that "
                        "enforce would get it too",
                        entry, name, base.name));
      }
      continue;
    }
    all.destinations.insert(seen.destinations.begin(), seen.destinations.end());
    all.reads.insert(seen.reads.begin(), seen.reads.end());
    all.writes.insert(seen.writes.begin(), seen.writes.end());
  }
  return all;
}

void Suggestion::fill_in(json::Value& owner, const WorkloadSettings& workload, const Seen& seen,
                         std::vector<std::string>& warnings) {
  json::Array allowed;
  for (const std::string& entry : seen.destinations) {
    if (HostPattern::parse(entry, HostPattern::Form::host_port)) {
      allowed.emplace_back(entry);
    } else {
      warnings.push_back(entry + " was left out, since it cannot be listed");
    }
  }
  json::Value& network = owner.find_or_add("network", json::Object{});
  network.find_or_add("allowedDomains", {}) = std::move(allowed);
  network.find_or_add("deniedDomains", json::Array{});
  open_addresses(network, workload.network, seen, warnings);

  // Where a host has allow rules, allowedDomains does not admit its requests.
  const RequestRules rules(workload.network.rules);
  for (const auto& [key, entries] : {std::pair("allowRead", &seen.reads), std::pair("allowWrite", &seen.writes)}) {
    for (const std::string& entry : *entries) {
      const std::string authority = entry.substr(0, entry.find('/'));
      const auto named = rules.judge_connection(*destination_of(authority), true, Sight::requests);
      if (!named || !*named) continue;
      const bool is_root = PathPattern(entry.substr(authority.size()), Reading::narrow).is_everything();
      network.find_or_add(key, json::Array{}).get<json::Array>()->emplace_back(is_root ? authority + "/*" : entry);
      if (is_root) {
        warnings.push_back(fmt::format("{}: {}/* also covers every other path of one segment; no rule can name / alone",
                                       key, authority));
      }
    }
  }
}

}  // namespace srt
