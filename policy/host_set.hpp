#pragma once

#include <cstdint>
#include <set>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "policy/host.hpp"
#include "policy/host_pattern.hpp"

namespace srt {

// Calls `visit(kind, text)` for each pattern, globs and ports aside, that would match `host`. There are few, so lists
// of any length are matched by looking these up.
void for_each_pattern_of(const Host& host, const auto& visit) {
  const std::string_view text = host.text();
  visit(HostPattern::Kind::exact, text);
  visit(HostPattern::Kind::everything, std::string_view());
  if (host.address()) return;
  for (auto dot = text.find('.'); dot != std::string_view::npos; dot = text.find('.', dot + 1)) {
    visit(HostPattern::Kind::subdomains, text.substr(dot + 1));
  }
}

// A host list without globs. A match costs the same whatever its length.
class HostSet {
 public:
  HostSet() = default;
  // The entries of `base`, which must outlive it, come before its own.
  explicit HostSet(std::vector<HostPattern> patterns, const HostSet* base = nullptr);
  HostSet(HostSet&&) = default;
  HostSet& operator=(HostSet&&) = default;

  // The matching entry that comes first in the list, or null. A range of addresses comes after all others.
  [[nodiscard]] const HostPattern* match(const Destination& destination) const;

 private:
  struct Key {
    HostPattern::Kind kind;
    std::uint16_t port;
    std::string_view host;
    bool operator==(const Key&) const = default;
  };
  struct KeyHash {
    std::size_t operator()(const Key& key) const { return std::hash<std::string_view>{}(key.host) + key.port; }
  };

  // Most lists have only one or two shapes of entry, and the others need not be looked for.
  static unsigned shape_of(HostPattern::Kind kind, std::uint16_t port) {
    return 1U << (2 * static_cast<unsigned>(kind) + (port != 0 ? 1 : 0));
  }

  [[nodiscard]] const HostPattern* match_host(const Destination& destination) const;
  [[nodiscard]] const HostPattern* match_range(const Destination& destination) const;
  [[nodiscard]] const HostPattern* earlier(const HostPattern* first, Key key) const;

  const HostSet* base_ = nullptr;
  unsigned shapes_ = 0;
  std::vector<HostPattern> patterns_;
  std::unordered_map<Key, const HostPattern*, KeyHash> index_;             // Points into patterns_.
  std::unordered_multimap<Key, const HostPattern*, KeyHash> port_ranges_;  // Each under port 0.
  std::set<std::pair<bool, std::size_t>> prefixes_;  // Of the ranges of addresses: whether it is IPv4, and its length.
};

}  // namespace srt
