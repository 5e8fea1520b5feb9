#pragma once

#include <map>
#include <tuple>

#include "policy/host_index.hpp"
#include "policy/path_index.hpp"

namespace srt {

// Items with a `path`, in one group for each pattern of hosts, so that a lookup costs little more among a
// hundred thousand than among a hundred. `Summary` has a note() for each item of a group.
template <class Item, class Summary>
class TargetIndex {
 public:
  struct Group {
    Summary summary;
    PathIndex paths;
  };
  using Groups = std::vector<const Group*>;

  // The items never move after this.
  explicit TargetIndex(std::vector<std::pair<HostPattern, Item>> items) {
    std::map<std::tuple<HostPattern::Kind, std::string, std::uint16_t>, std::vector<PathIndex::Item>> by_host;
    items_.reserve(items.size());
    for (auto& [host, item] : items) {
      by_host[{host.kind, host.host, host.port}].push_back(
          {&items_.emplace_back(std::move(item)).path, items_.size() - 1});
    }
    for (const auto& [key, members] : by_host) {
      hosts_.add(items[members.front().id].first, groups_.size());
      Group& group = groups_.emplace_back(Summary(), PathIndex(members));
      for (const PathIndex::Item& member : members) group.summary.note(items_[member.id]);
    }
  }

  [[nodiscard]] Groups groups_on(const Destination& destination) const {
    Groups found;
    for (const std::size_t id : hosts_.find(destination)) found.push_back(&groups_[id]);
    return found;
  }

  // In the order in which they were given.
  [[nodiscard]] std::vector<const Item*> covering(const Groups& groups, const RequestPath& path) const {
    std::vector<std::size_t> ids;
    for (const Group* group : groups) group->paths.add_candidates(path, ids);
    std::ranges::sort(ids);
    std::vector<const Item*> found;
    for (const std::size_t id : ids) {
      if (items_[id].path.covers(path)) found.push_back(&items_[id]);
    }
    return found;
  }

 private:
  std::vector<Item> items_;
  std::vector<Group> groups_;
  HostIndex hosts_;
};

}  // namespace srt
