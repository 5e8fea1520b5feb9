#include "policy/settings/restrictions.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "base/format.hpp"
#include "base/near_miss.hpp"
#include "base/text.hpp"
#include "policy/host_pattern.hpp"

namespace srt::schema {
namespace {

struct Restriction {
  std::string_view key, home;
};

constexpr std::string_view at_top = "at the top level";
constexpr std::string_view in_network = "inside network";
constexpr std::string_view in_either = "inside filesystem or inside network";
constexpr std::string_view in_credentials = "inside credentials";
constexpr std::string_view in_a_mask = "in an item of credentials.files or credentials.envVars";

// The keys without which more is allowed, shown or sent than with them.
constexpr auto restrictions = std::to_array<Restriction>({
    {"network", at_top},
    {"filesystem", at_top},
    {"credentials", at_top},
    {"environment", at_top},
    {"extends", at_top},
    {"listeners", at_top},
    {"workloads", at_top},
    {"templates", at_top},
    {"limits", at_top},
    {"decider", "in a workload or a template"},
    {"mandatoryDenySearchDepth", at_top},
    {"denyRead", in_either},
    {"denyWrite", in_either},
    {"allowRead", in_either},
    {"allowWrite", in_either},
    {"scratch", "inside filesystem"},
    {"scratchBytes", "inside filesystem"},
    {"broker", "inside filesystem"},
    {"askRead", in_network},
    {"askWrite", in_network},
    {"deniedDomains", in_network},
    {"deniedResolvedAddresses", in_network},
    {"strictAllowlist", in_network},
    {"stripResponseHeaders", in_network},
    {"refuseOpaqueTunnels", in_network},
    {"requireHostMatch", in_network},
    {"checkServerName", in_network},
    {"transparent", in_network},
    {"ambiguousRequestTarget", in_network},
    {"filterRequest", in_network},
    {"tlsTerminate", in_network},
    {"mitmProxy", in_network},
    {"parentProxy", in_network},
    {"maxTunnels", "inside network.tlsTerminate"},
    {"handshakeTimeoutMs", "inside network.tlsTerminate"},
    {"http", "inside network.parentProxy"},
    {"https", "inside network.parentProxy"},
    {"files", in_credentials},
    {"envVars", in_credentials},
    {"injectHosts", in_a_mask},
    {"injectInto", in_a_mask},
    {"extract", in_a_mask},
    {"onExtractNoMatch", in_a_mask},
    {"decode", in_a_mask},
    {"maskClaims", in_a_mask},
    {"maskDuplicates", "in an item of credentials.files"},
});

const Restriction* find_restriction(std::string_view key) {
  const auto* found = std::ranges::find(restrictions, key, &Restriction::key);
  return found != restrictions.end() ? found : nullptr;
}

// Such as blockedDomains, denyPaths or readDeny.
bool speaks_of_denying(std::string_view key) {
  constexpr std::array<std::string_view, 6> words = {"deny", "denied", "block", "blacklist", "disallow", "forbid"};
  return key.ends_with("Deny") || key.ends_with("Denied") ||
         std::ranges::any_of(words, [&](std::string_view word) { return starts_with_ignoring_case(key, word); });
}

// In `filesystem` these only grant. In `network` they also limit a host to the requests that they cover.
bool is_allow_rule_list(std::string_view key) { return key == "allowRead" || key == "allowWrite"; }

bool names_a_host(const json::Value& value) {
  if (const auto* items = value.get<json::Array>()) return std::ranges::any_of(*items, names_a_host);
  if (const json::Value* path = value.find("path")) return names_a_host(*path);
  const auto* text = value.get<std::string>();
  const std::string host = text != nullptr ? text->substr(0, text->find('/')) : "";
  const bool could_be_a_directory = host.find_first_of(".:") == std::string::npos && host != "localhost";
  return !could_be_a_directory && HostPattern::parse(host, HostPattern::Form::host_port);
}

bool holds_credentials(const json::Member& member) {
  const auto* items = member.key == "files" ? member.value.get<json::Array>() : nullptr;
  const auto has_mode = [](const json::Value& item) {
    return item.text_at("mode") == "deny" || item.text_at("mode") == "mask";
  };
  return items != nullptr && std::ranges::any_of(*items, has_mode);
}

// Calls `visit` with each member at any depth.
void for_each_member(const json::Value& value, const auto& visit) {
  if (const auto* items = value.get<json::Array>()) {
    for (const json::Value& item : *items) for_each_member(item, visit);
  } else if (const auto* members = value.get<json::Object>()) {
    for (const json::Member& member : *members) {
      visit(member);
      for_each_member(member.value, visit);
    }
  }
}

}  // namespace

UnknownKeys::UnknownKeys(const json::Value& object, std::span<const std::string_view> known) : known_(known) {
  const auto note = [&](const json::Member& member) { in_effect_.insert(member.key); };
  for (const json::Member& member : *object.get<json::Object>()) {
    if (!knows(member.key)) continue;
    note(member);
    for_each_member(member.value, note);
  }
}

bool UnknownKeys::knows(std::string_view key) const { return std::ranges::count(known_, key) > 0; }

std::optional<std::string> UnknownKeys::lost_restriction(const json::Member& member) const {
  auto remedy = by_name(member);
  return remedy ? remedy : by_content(member.value);
}

std::optional<std::string> UnknownKeys::by_name(const json::Member& member) const {
  if (knows("filesystem") && (member.key == "profile" || member.key == "profiles")) return "did you mean extends?";
  // Messages name keys with dots, so people write them so.
  if (member.key == "environment.allow" || member.key == "environment.deny") return "write it inside environment";
  const std::string_view key = std::string_view(member.key).substr(member.key.rfind('.') + 1);
  // Of two that are equally near, the earlier is taken.
  std::vector<std::string_view> candidates;
  std::ranges::copy_if(known_, std::back_inserter(candidates), find_restriction);
  std::ranges::remove_copy_if(known_, std::back_inserter(candidates), find_restriction);
  std::ranges::transform(restrictions, std::back_inserter(candidates), &Restriction::key);
  const bool denies = speaks_of_denying(key);
  if (denies) std::erase_if(candidates, [](std::string_view each) { return !speaks_of_denying(each); });

  const std::string_view meant = near_miss(key, candidates).value_or("");
  const Restriction* restriction = find_restriction(meant);
  if (restriction == nullptr) {
    if (knows("injectHosts") && (lowered(key).contains("host") || lowered(key).contains("domain"))) {
      return "did you mean injectHosts?";
    }
    if (!denies || !meant.empty()) return std::nullopt;
    return "to deny something, write network.deniedDomains, filesystem.denyRead or filesystem.denyWrite";
  }
  if (is_allow_rule_list(meant) && !(knows(meant) ? knows("askRead") : names_a_host(member.value))) return std::nullopt;
  if (knows(meant)) return fmt::format("did you mean {}?", meant);
  if (meant == key) return fmt::format("it belongs {}", restriction->home);
  return fmt::format("did you mean {}? It belongs {}", meant, restriction->home);
}

// A key that is also in effect is passed over, since the unknown one may only be there to hold its YAML anchor.
std::optional<std::string> UnknownKeys::by_content(const json::Value& value) const {
  const Restriction* lost = nullptr;
  for_each_member(value, [&](const json::Member& inner) {
    // A plain word, such as limits or http, could be anybody's key.
    const bool is_ours =
        std::ranges::any_of(inner.key, is_upper) || inner.key == "credentials" || holds_credentials(inner);
    const bool restricts = is_ours && (!is_allow_rule_list(inner.key) || names_a_host(inner.value));
    if (lost == nullptr && restricts && !in_effect_.contains(inner.key)) lost = find_restriction(inner.key);
  });
  if (lost == nullptr && knows("denyRead") && value.find("deny") != nullptr)
    return "did you mean denyRead or denyWrite?";
  if (lost == nullptr) return std::nullopt;
  return fmt::format("it holds {}, which belongs {}", lost->key, lost->home);
}

std::optional<std::string> misplaced_deny_list(std::string_view key) {
  const Restriction* restriction = speaks_of_denying(key) ? find_restriction(key) : nullptr;
  if (restriction == nullptr) return std::nullopt;
  return fmt::format("would deny nothing here; it belongs {}", restriction->home);
}

}  // namespace srt::schema
