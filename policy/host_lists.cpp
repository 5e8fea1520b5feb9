#include "policy/host_lists.hpp"

namespace srt {

void NamedPorts::add(const HostPattern& pattern) {
  if (pattern.port == 0 || pattern.kind == HostPattern::Kind::range) return;
  const HostPattern on_any_port{.kind = pattern.kind, .host = pattern.host};
  index_.add(on_any_port, pattern.port);
  if (const std::size_t beyond = std::max(pattern.port, pattern.last_port) + 1; beyond <= UINT16_MAX)
    index_.add(on_any_port, beyond);
}

void NamedPorts::collect(const Host& host, std::set<std::uint16_t>& ports) const {
  for (const std::size_t port : index_.find({host})) ports.insert(static_cast<std::uint16_t>(port));
}

HostLists::HostLists(std::vector<HostPattern> allowed, std::vector<HostPattern> denied,
                     std::shared_ptr<const HostLists> base)
    : base_(std::move(base)) {
  for (const auto* list : {&allowed, &denied}) {
    for (const HostPattern& pattern : *list) named_ports_.add(pattern);
  }
  allowed_ = HostSet(std::move(allowed), base_ ? &base_->allowed_ : nullptr);
  denied_ = HostSet(std::move(denied), base_ ? &base_->denied_ : nullptr);
}

void HostLists::collect_named_ports(const Host& host, std::set<std::uint16_t>& ports) const {
  named_ports_.collect(host, ports);
  if (base_) base_->collect_named_ports(host, ports);
}

}  // namespace srt
