#include "policy/host_set.hpp"

namespace srt {

HostSet::HostSet(std::vector<HostPattern> patterns, const HostSet* base) : base_(base), patterns_(std::move(patterns)) {
  index_.reserve(patterns_.size());
  for (const HostPattern& pattern : patterns_) {
    if (pattern.last_port != 0) {
      port_ranges_.emplace(Key{pattern.kind, 0, pattern.host}, &pattern);
    } else {
      index_.emplace(Key{pattern.kind, pattern.port, pattern.host}, &pattern);
      shapes_ |= shape_of(pattern.kind, pattern.port);
    }
    if (const auto range = pattern.kind == HostPattern::Kind::range ? IpRange::parse(pattern.host) : std::nullopt) {
      prefixes_.emplace(range->first.is_v4(), range->prefix());
    }
  }
}

const HostPattern* HostSet::match(const Destination& destination) const {
  const HostPattern* found = match_host(destination);
  return found == nullptr && destination.host.address() ? match_range(destination) : found;
}

const HostPattern* HostSet::match_host(const Destination& destination) const {
  const HostPattern* first = base_ != nullptr ? base_->match_host(destination) : nullptr;
  if (first != nullptr || patterns_.empty()) return first;
  for_each_pattern_of(destination.host, [&](HostPattern::Kind kind, std::string_view host) {
    first = earlier(first, {kind, destination.port, host});
  });
  return first;
}

const HostPattern* HostSet::match_range(const Destination& destination) const {
  const HostPattern* first = base_ != nullptr ? base_->match_range(destination) : nullptr;
  if (first != nullptr) return first;
  const IpAddress& address = *destination.host.address();
  for (const auto& [is_v4, prefix] : prefixes_) {
    if (is_v4 != address.is_v4()) continue;
    first = earlier(first, {HostPattern::Kind::range, destination.port, IpRange::around(address, prefix).text()});
  }
  return first;
}

// Of `first`, which may be null, and the entries for that host that hold the port.
const HostPattern* HostSet::earlier(const HostPattern* first, Key key) const {
  const auto consider = [&](const HostPattern* other) { first = first == nullptr || other < first ? other : first; };
  for (const std::uint16_t port : {std::uint16_t{0}, key.port}) {
    if ((shapes_ & shape_of(key.kind, port)) == 0) continue;
    if (const auto found = index_.find({key.kind, port, key.host}); found != index_.end()) consider(found->second);
  }
  if (port_ranges_.empty()) return first;
  for (auto [at, end] = port_ranges_.equal_range({key.kind, 0, key.host}); at != end; ++at) {
    if (at->second->port <= key.port && key.port <= at->second->last_port) consider(at->second);
  }
  return first;
}

}  // namespace srt
