#include "policy/address_check.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <vector>

namespace srt {
namespace {

IpSet ip_set(std::initializer_list<std::string_view> texts) {
  std::vector<IpRange> ranges;
  for (const std::string_view text : texts) ranges.push_back(IpRange::parse(text).value());
  return IpSet(std::move(ranges));
}

const auto& reserved_classes() {
  static const std::array<std::pair<AddressClass, IpSet>, 6> classes = {{
      {AddressClass::loopback, ip_set({"127.0.0.0/8", "::1"})},
      {AddressClass::unspecified, ip_set({"0.0.0.0/8", "::"})},
      {AddressClass::link_local, ip_set({"169.254.0.0/16", "fe80::/10"})},
      {AddressClass::multicast, ip_set({"224.0.0.0/4", "ff00::/8"})},
      {AddressClass::broadcast, ip_set({"255.255.255.255"})},
      {AddressClass::cloud_metadata,
       ip_set({"100.100.100.200", "168.63.129.16", "192.0.0.192", "fd00:ec2::/32", "fd20:ce::254", "fd00:c1::a9fe:a9fe",
               "fd00:42::42", "fd00:a9fe:a9fe::1", "fd00:100::100:200"})},
  }};
  return classes;
}

std::optional<AddressClass> reserved_class_of(const IpAddress& address) {
  for (const auto& [name, ranges] : reserved_classes()) {
    if (ranges.contains(address)) return name;
  }
  return std::nullopt;
}

bool is_private(const IpAddress& address) {
  static const IpSet ranges = ip_set({"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", "fc00::/7"});
  return ranges.contains(address);
}

// A wide range is no sign that its author meant this machine or its metadata service. One of these is.
bool is_deliberate(const IpRange& opened) {
  return opened.first == opened.last || (opened.first.is_loopback() && opened.last.is_loopback());
}

bool is_deliberate(const HostPattern& allowed) {
  return allowed.kind != HostPattern::Kind::range || is_deliberate(*IpRange::parse(allowed.host));
}

OpenedRanges all_openings_in(const NetworkSettings& settings) {
  std::vector<RangesForHost> entries = settings.allowed_resolved_addresses;
  std::ranges::copy(settings.inherited_resolved_addresses, std::back_inserter(entries));
  return OpenedRanges(entries);
}

HostSet hosts_of_allow_rules(const RequestRuleSettings& rules) {
  std::vector<HostPattern> hosts;
  for (const auto* list : {&rules.allow_read, &rules.allow_write}) {
    for (const GrantEntry& entry : *list) {
      std::ranges::transform(entry.targets, std::back_inserter(hosts), &RuleTarget::host);
    }
  }
  return HostSet(std::move(hosts));
}

// The IPv4 address to which a translator or a tunnel would deliver.
std::optional<IpAddress> embedded_ipv4(const IpAddress& address) {
  if (address.is_v4()) return std::nullopt;
  static const IpSet at_the_end = ip_set({"::/96", "::ffff:0:0:0/96", "64:ff9b::/96"});
  static const IpSet six_to_four = ip_set({"2002::/16"});
  if (at_the_end.contains(address)) return IpAddress::from_bytes(address.bytes().last(4));
  if (six_to_four.contains(address)) return IpAddress::from_bytes(address.bytes().subspan(2, 4));
  return std::nullopt;
}

bool leads_to(const Endpoint& dialled, const Endpoint& listener, Machine& machine) {
  if (dialled.port != listener.port) return false;
  // The kernel takes a connection to the unspecified address for one to loopback.
  if (dialled.address == listener.address || dialled.address.is_unspecified()) return true;
  return listener.address.is_unspecified() &&
         (dialled.address.is_loopback() || machine.is_interface_address(dialled.address));
}

}  // namespace

std::string_view name_of(AddressClass found) {
  constexpr std::array names = {
      "a deny-listed address",        "a loopback address",
      "an unspecified address",       "a link-local address",
      "a multicast address",          "the broadcast address",
      "a cloud metadata address",     "a listed address",
      "one of this host's addresses", "one of the proxy's own listeners",
      "a non-loopback address",       "a private address",
  };
  return names.at(static_cast<std::size_t>(found));
}

std::string_view remedy_for(AddressClass found) {
  return found == AddressClass::private_range ? "; the proxy's network.allowedResolvedAddresses can open it" : "";
}

std::string AddressClasses::reason() const {
  std::string text;
  for (std::size_t index = 0; index < found_.size(); ++index) {
    if (!found_[index]) continue;
    const auto found = static_cast<AddressClass>(index);
    text.append(text.empty() ? "resolved to " : " / ").append(name_of(found)).append(remedy_for(found));
  }
  return text;
}

AddressCheck::AddressCheck(const HostLists& lists, const NetworkSettings& settings, const AddressCheck* ceiling)
    : lists_(&lists),
      denied_ranges_(settings.denied_resolved_addresses),
      forbidden_ranges_(settings.forbidden_addresses),
      own_openings_(settings.allowed_resolved_addresses),
      all_openings_(all_openings_in(settings)),
      closes_private_ranges_(settings.closes_private_ranges),
      only_denies_(settings.leaves_addresses_to_ceiling),
      ceiling_(ceiling) {
  if (settings.reports_only) hosts_of_allow_rules_ = hosts_of_allow_rules(settings.rules);
}

const AddressCheck& AddressCheck::for_operators_choice() {
  static const AddressCheck check;
  return check;
}

std::expected<VettedAddress, AddressClass> AddressCheck::vet(const Destination& destination, const IpAddress& address,
                                                             Machine& machine, const HostLists* deciders) const {
  const Endpoint endpoint{address, destination.port};
  const bool is_checked = lists_ != nullptr && !destination.host.address();
  for (const AddressCheck* check = this; is_checked && check != nullptr; check = check->ceiling_) {
    auto found = check->classify(destination, address, machine);
    if (!found && deciders != nullptr && check->ceiling_ == nullptr)
      found = check->classify_by(*deciders, destination, address, machine);
    if (found) return std::unexpected(*found);
  }
  for (const Endpoint& listener : machine.own_listeners()) {
    if (leads_to(endpoint, listener, machine)) return std::unexpected(AddressClass::own_listener);
  }
  return VettedAddress(endpoint);
}

bool AddressCheck::forbids(const Destination& destination, const IpAddress& address) const {
  const auto is_forbidden = [&](const IpAddress& each) {
    return forbidden_ranges_.refuse(each, all_openings_.narrowest(destination, each));
  };
  const auto embedded = embedded_ipv4(address);
  return is_forbidden(address) || (embedded && is_forbidden(*embedded));
}

bool AddressCheck::closes_private_ranges_to(const Destination& destination) const {
  if (closes_private_ranges_) return true;
  return hosts_of_allow_rules_ && lists_->allowed().match(destination) == nullptr &&
         hosts_of_allow_rules_->match(destination) == nullptr;
}

std::optional<AddressClass> AddressCheck::classify_by(const HostLists& lists, const Destination& destination,
                                                      const IpAddress& address, Machine& machine) const {
  const auto embedded = embedded_ipv4(address);
  const auto either = [&](const auto& test) { return test(address) || (embedded && test(*embedded)); };
  const auto entry_in = [&](const HostSet& list, const IpAddress& each) {
    return list.match({Host(each), destination.port});
  };
  const auto is_denied = [&](const IpAddress& each) {
    return denied_ranges_.refuse(each, own_openings_.narrowest(destination, each));
  };
  const auto is_closed = [&](const IpAddress& each) {
    return is_private(each) && (&lists != lists_ || closes_private_ranges_to(destination)) &&
           !all_openings_.narrowest(destination, each);
  };

  if (either([&](const IpAddress& each) { return entry_in(lists.denied(), each) != nullptr; }))
    return AddressClass::deny_listed;
  if (forbids(destination, address)) return AddressClass::listed;
  const HostPattern* allowed = entry_in(lists.allowed(), address);
  if (only_denies_ || (allowed != nullptr && is_deliberate(*allowed))) return std::nullopt;
  if (destination.host.is_localhost_name()) {
    return address.is_loopback() ? std::nullopt : std::optional(AddressClass::not_loopback);
  }
  if (const auto opened = all_openings_.narrowest(destination, address); opened && is_deliberate(*opened)) {
    return either(is_denied) ? std::optional(AddressClass::listed) : std::nullopt;
  }
  if (const auto reserved = reserved_class_of(address)) return reserved;
  if (const auto reserved = embedded ? reserved_class_of(*embedded) : std::nullopt) return reserved;
  if (either(is_denied)) return AddressClass::listed;
  if (either([&](const IpAddress& each) { return machine.is_interface_address(each); })) {
    return AddressClass::this_host;
  }
  return allowed == nullptr && either(is_closed) ? std::optional(AddressClass::private_range) : std::nullopt;
}

}  // namespace srt
