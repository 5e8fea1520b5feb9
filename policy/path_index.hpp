#pragma once

#include <set>
#include <span>
#include <string>
#include <vector>

#include "policy/rule_path.hpp"

namespace srt {

// Finds the few patterns that may cover a path. Each is filed under the plain part of it that fewest others share.
class PathIndex {
 public:
  struct Item {
    const PathPattern* pattern;
    std::size_t id;
  };

  PathIndex() = default;
  explicit PathIndex(std::span<const Item> items);

  // In no order.
  void add_candidates(const RequestPath& path, std::vector<std::size_t>& ids) const;

 private:
  struct Entry {
    std::u32string part;
    std::size_t id;
  };

  // Notes the first entry with each part that `text` begins with.
  void find_parts(std::u32string_view text, std::set<const Entry*>& firsts) const;

  std::vector<Entry> entries_;  // In the order of their parts.
};

}  // namespace srt
