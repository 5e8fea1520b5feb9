#include "policy/settings/combine.hpp"

#include <algorithm>
#include <array>

namespace srt {
namespace {

// Whether no later value may replace this one.
bool is_strict(std::string_view key, const json::Value& value) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 7> strict{
      {{"network.strictAllowlist", "true"},
       {"network.refuseOpaqueTunnels", "true"},
       {"network.requireHostMatch", "true"},
       {"network.checkServerName", "true"},
       {"filesystem.broker", "true"},
       {"filesystem.disabled", "false"},
       {"filesystem.default", "\"deny\""}}};
  return std::ranges::any_of(
      strict, [&](const auto& each) { return each.first == key && each.second == json::to_text(value); });
}

// A name may hold a dot, and must not pass for two.
std::string key_below(const std::string& key, const std::string& name) {
  return fmt::format("{}{}{}", key, key.empty() ? "" : ".", name.contains('.') ? json::to_text(name) : name);
}

}  // namespace

void Combination::merge(json::Value& into, const json::Value& value, const std::string& key,
                        const std::string& profile) {
  if (const auto* members = value.get<json::Object>()) {
    if (into.get<json::Object>() == nullptr) into = json::Object();
    if (members->empty()) note(key, value, profile);
    merge_members(*into.get<json::Object>(), *members, key, profile);
  } else if (const auto* items = value.get<json::Array>(); items != nullptr && key != "network.syntheticRange") {
    if (into.get<json::Array>() == nullptr) into = json::Array();
    for (const json::Value& item : *items) note(key, into.get<json::Array>()->emplace_back(item), profile);
  } else if (!is_strict(key, into)) {
    into = value;
    const auto [earlier, is_first] = places_.try_emplace(key, contributions_.size());
    note(key, value, profile);
    if (is_first) return;
    contributions_[earlier->second] = std::move(contributions_.back());
    contributions_.pop_back();
  }
}

void Combination::merge_members(json::Object& into, const json::Object& members, const std::string& key,
                                const std::string& profile) {
  std::unordered_map<std::string, std::size_t> index;
  for (const json::Member& member : into) index.emplace(member.key, index.size());
  for (const auto& [name, value] : members) {
    if (key.empty() && name.starts_with("x-")) continue;
    const auto [place, is_new] = index.try_emplace(name, into.size());
    if (is_new) into.emplace_back(name);
    merge(into[place->second].value, value, key_below(key, name), profile);
  }
}

void Combination::note(const std::string& key, const json::Value& value, const std::string& profile) {
  const auto* text = value.get<std::string>();
  const bool may_hold_login = key.starts_with("network.parentProxy");
  if (!key.empty())
    contributions_.push_back({key, may_hold_login ? "..." : text != nullptr ? *text : json::to_text(value), profile});
}

Result<> Combination::check() const {
  struct Conflict {
    std::string_view key, value, with;
  };
  constexpr std::array conflicts{Conflict{"filesystem.disabled", "true", "filesystem.denyRead"},
                                 Conflict{"filesystem.disabled", "true", "filesystem.denyWrite"},
                                 Conflict{"filesystem.disabled", "true", "credentials.files"},
                                 Conflict{"filesystem.disabled", "true", "git.allowCommits"},
                                 Conflict{"filesystem.default", "allow", "git.allowCommits"}};
  const auto source_of = [](const Contribution& each) {
    return each.profile.empty() ? "the settings file" : each.profile;
  };
  for (const Conflict& conflict : conflicts) {
    const auto loosener = std::ranges::find(contributions_, conflict.key, &Contribution::key);
    if (loosener == contributions_.end() || loosener->value != conflict.value) continue;
    for (const Contribution& other : contributions_) {
      if (other.key != conflict.with || other.profile == loosener->profile) continue;
      return fail("{} in {} would drop the rules of {} in {}", conflict.key, source_of(*loosener), other.key,
                  source_of(other));
    }
  }
  return {};
}

void mark_profiles(FilesystemSettings& lists, std::span<const Contribution> contributions) {
  for (const auto& [key, list] : {std::pair("filesystem.denyRead", &lists.deny_read),
                                  {"filesystem.allowRead", &lists.allow_read},
                                  {"filesystem.allowWrite", &lists.allow_write},
                                  {"filesystem.denyWrite", &lists.deny_write},
                                  {"filesystem.scratch", &lists.scratch}}) {
    std::size_t at = 0;
    for (const Contribution& each : contributions) {
      if (each.key == key) list->at(at++).profile = each.profile;
    }
  }
}

}  // namespace srt
