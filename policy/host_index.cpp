#include "policy/host_index.hpp"

#include "policy/host_set.hpp"

namespace srt {

void HostIndex::add(const HostPattern& pattern, std::size_t id) {
  const Entry entry{pattern.kind, pattern.port, id};
  if (pattern.kind == HostPattern::Kind::glob) {
    globs_.emplace_back(RuleGlob(pattern.host, Reading::broad), entry);
  } else {
    by_host_[pattern.host].push_back(entry);
  }
}

std::vector<std::size_t> HostIndex::find(const Destination& destination) const {
  const auto on_port = [&](const Entry& entry) { return entry.port == 0 || entry.port == destination.port; };
  std::vector<std::size_t> ids;
  for_each_pattern_of(destination.host, [&](HostPattern::Kind kind, std::string_view host) {
    const auto found = by_host_.find(host);
    if (found == by_host_.end()) return;
    for (const Entry& entry : found->second) {
      if (entry.kind == kind && on_port(entry)) ids.push_back(entry.id);
    }
  });
  for (const auto& [glob, entry] : globs_) {
    if (on_port(entry) && glob.matches(destination.host.text())) ids.push_back(entry.id);
  }
  std::ranges::sort(ids);
  return ids;
}

}  // namespace srt
