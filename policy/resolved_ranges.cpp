#include "policy/resolved_ranges.hpp"

#include <algorithm>

namespace srt {
namespace {

bool lies_within(const IpRange& inner, const IpRange& outer) {
  return outer.contains(inner.first) && outer.contains(inner.last);
}

}  // namespace

OpenedRanges::OpenedRanges(const std::vector<RangesForHost>& entries) {
  for (const auto& [host, ranges] : entries) {
    hosts_.add(host, ranges_.size());
    ranges_.push_back(ranges);
  }
}

std::optional<IpRange> OpenedRanges::narrowest(const Destination& destination, const IpAddress& address) const {
  if (ranges_.empty()) return std::nullopt;
  std::optional<IpRange> best;
  for (const std::size_t entry : hosts_.find(destination)) {
    for (const IpRange& range : ranges_[entry]) {
      if (range.contains(address) && (!best || lies_within(range, *best))) best = range;
    }
  }
  return best;
}

bool DeniedRanges::refuse(const IpAddress& address, const std::optional<IpRange>& opened) const {
  if (!merged_.contains(address)) return false;
  return !opened || std::ranges::any_of(as_written_, [&](const IpRange& denied) {
    return denied.contains(address) && !lies_within(*opened, denied);
  });
}

}  // namespace srt
