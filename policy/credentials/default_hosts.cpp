#include "policy/credentials/default_hosts.hpp"

#include <set>

#include "policy/ip_address.hpp"

namespace srt {

std::optional<std::vector<HostPattern>> default_inject_hosts(std::span<const HostPattern> allowed) {
  using enum HostPattern::Kind;
  std::set<std::string> names;
  std::set<std::string> addresses;
  bool has_range = false;
  for (const HostPattern& pattern : allowed) {
    if (pattern.kind == nothing) continue;
    has_range = has_range || pattern.kind == range;
    if (pattern.kind == range) continue;
    if (pattern.kind != exact) return std::nullopt;
    (IpAddress::parse(pattern.host) ? addresses : names).insert(pattern.host);
  }
  const std::set<std::string>& hosts = names.empty() ? addresses : names;
  if (hosts.size() > 1 || (has_range && names.empty())) return std::nullopt;
  if (hosts.empty()) return std::vector<HostPattern>();
  return std::vector{HostPattern{.kind = exact, .host = *hosts.begin(), .text = *hosts.begin()}};
}

}  // namespace srt
