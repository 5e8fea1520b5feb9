#pragma once

#include <memory>
#include <set>

#include "policy/host_index.hpp"
#include "policy/host_set.hpp"

namespace srt {

// Finds the ports at which some entries begin or cease to apply to a host.
class NamedPorts {
 public:
  void add(const HostPattern& pattern);
  void collect(const Host& host, std::set<std::uint16_t>& ports) const;

 private:
  HostIndex index_;
};

// An allow list and a deny list, compiled. They add to those of `base`, so that many can share long ones.
class HostLists {
 public:
  HostLists(std::vector<HostPattern> allowed, std::vector<HostPattern> denied,
            std::shared_ptr<const HostLists> base = nullptr);

  [[nodiscard]] const HostSet& allowed() const { return allowed_; }
  [[nodiscard]] const HostSet& denied() const { return denied_; }
  void collect_named_ports(const Host& host, std::set<std::uint16_t>& ports) const;

 private:
  std::shared_ptr<const HostLists> base_;
  NamedPorts named_ports_;
  HostSet allowed_;
  HostSet denied_;
};

}  // namespace srt
