#include "base/json_tree.hpp"

#include <utility>

#include "base/format.hpp"

namespace srt::json {

std::string TreeBuilder::too_deep() { return fmt::format("nested more than {} levels deep", max_depth); }

bool TreeBuilder::open(Value container) {
  if (levels_.size() == max_depth) return false;
  levels_.push_back({std::move(container)});
  return true;
}

bool TreeBuilder::set_key(std::string key) {
  Level& level = levels_.back();
  level.key = key;
  return level.keys.insert(std::move(key)).second;
}

void TreeBuilder::add(Value value) {
  if (levels_.empty()) {
    result_ = std::move(value);
  } else if (Level& level = levels_.back(); level.key) {
    level.container.get<Object>()->push_back({*std::exchange(level.key, std::nullopt), std::move(value)});
  } else {
    level.container.get<Array>()->push_back(std::move(value));
  }
}

void TreeBuilder::close() {
  Value container = std::move(levels_.back().container);
  levels_.pop_back();
  add(std::move(container));
}

bool TreeBuilder::wants_key() const {
  return !levels_.empty() && levels_.back().container.get<Object>() != nullptr && !levels_.back().key;
}

std::string TreeBuilder::dotted_key() const {
  std::string dotted;
  for (const Level& level : levels_) {
    const auto* items = level.container.get<Array>();
    if (items == nullptr && !level.key) break;
    if (!dotted.empty()) dotted += '.';
    dotted += items != nullptr ? std::to_string(items->size()) : *level.key;
  }
  return dotted;
}

}  // namespace srt::json
