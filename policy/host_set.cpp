#include "policy/host_set.hpp"

namespace srt {

HostSet::HostSet(std::vector<HostPattern> patterns) : patterns_(std::move(patterns)) {
  index_.reserve(patterns_.size());
  for (const HostPattern& pattern : patterns_) {
    index_.emplace(Key{pattern.kind, pattern.port, pattern.host}, &pattern);
    shapes_ |= shape_of(pattern.kind, pattern.port);
  }
}

const HostPattern* HostSet::match(const Destination& destination) const {
  if (index_.empty()) return nullptr;
  const HostPattern* first = nullptr;
  for_each_pattern_of(destination.host, [&](HostPattern::Kind kind, std::string_view host) {
    for (const std::uint16_t port : {std::uint16_t{0}, destination.port}) {
      if ((shapes_ & shape_of(kind, port)) == 0) continue;
      const auto found = index_.find({kind, port, host});
      if (found != index_.end() && (first == nullptr || found->second < first)) first = found->second;
    }
  });
  return first;
}

}  // namespace srt
