#include "policy/settings/combine.hpp"

#include <algorithm>
#include <array>

namespace srt {
namespace {

bool refuses_when_on(std::string_view key) {
  constexpr std::array<std::string_view, 5> keys{"network.strictAllowlist", "network.refuseOpaqueTunnels",
                                                 "network.requireHostMatch", "network.checkServerName",
                                                 "filesystem.broker"};
  return std::ranges::count(keys, key) > 0;
}

json::Value& member_named(json::Object& members, const std::string& name) {
  const auto found = std::ranges::find(members, name, &json::Member::key);
  return found != members.end() ? found->value : members.emplace_back(name).value;
}

}  // namespace

void Combination::merge(json::Value& into, const json::Value& value, const std::string& key,
                        const std::string& profile) {
  if (const auto* members = value.get<json::Object>()) {
    if (into.get<json::Object>() == nullptr) into = json::Object();
    if (members->empty()) note(key, value, profile);
    for (const auto& [name, inner] : *members) {
      if (key.empty() && name.starts_with("x-")) continue;
      merge(member_named(*into.get<json::Object>(), name), inner, key.empty() ? name : key + '.' + name, profile);
    }
  } else if (const auto* items = value.get<json::Array>(); items != nullptr && key != "network.syntheticRange") {
    if (into.get<json::Array>() == nullptr) into = json::Array();
    for (const json::Value& item : *items) note(key, into.get<json::Array>()->emplace_back(item), profile);
  } else if (!refuses_when_on(key) || into.get<bool>() == nullptr || !*into.get<bool>()) {
    if (!into.is_null()) std::erase_if(contributions_, [&](const Contribution& earlier) { return earlier.key == key; });
    into = value;
    note(key, value, profile);
  }
}

void Combination::note(const std::string& key, const json::Value& value, const std::string& profile) {
  const auto* text = value.get<std::string>();
  const bool may_hold_login = key.starts_with("network.parentProxy");
  if (!key.empty())
    contributions_.push_back({key, may_hold_login ? "..." : text != nullptr ? *text : json::to_text(value), profile});
}

void mark_profiles(FilesystemSettings& lists, std::span<const Contribution> contributions) {
  for (const auto& [key, list] : {std::pair("filesystem.denyRead", &lists.deny_read),
                                  {"filesystem.allowRead", &lists.allow_read},
                                  {"filesystem.allowWrite", &lists.allow_write},
                                  {"filesystem.denyWrite", &lists.deny_write}}) {
    std::size_t at = 0;
    for (const Contribution& each : contributions) {
      if (each.key == key) list->at(at++).profile = each.profile;
    }
  }
}

}  // namespace srt
