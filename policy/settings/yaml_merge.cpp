#include "policy/settings/yaml_merge.hpp"

#include <algorithm>
#include <set>
#include <span>

namespace srt {
namespace {

void merge_into(json::Object& object, json::Value merged) {
  std::set<std::string> taken;
  for (const json::Member& member : object) taken.insert(member.key);
  auto* list = merged.get<json::Array>();
  for (json::Value& source : list != nullptr ? std::span(*list) : std::span(&merged, 1)) {
    for (json::Member& member : *source.get<json::Object>()) {
      if (taken.insert(member.key).second) object.push_back(std::move(member));
    }
  }
}

}  // namespace

void apply_merge_keys(json::Value& value) {
  if (auto* items = value.get<json::Array>()) std::ranges::for_each(*items, apply_merge_keys);
  auto* object = value.get<json::Object>();
  if (object == nullptr) return;
  std::ranges::for_each(*object, apply_merge_keys, &json::Member::value);
  const auto found = std::ranges::find(*object, merge_key, &json::Member::key);
  if (found == object->end()) return;
  json::Value merged = std::move(found->value);
  object->erase(found);
  merge_into(*object, std::move(merged));
}

}  // namespace srt
