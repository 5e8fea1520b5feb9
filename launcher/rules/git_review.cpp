#include "launcher/rules/git_review.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/format.hpp"
#include "launcher/rules/git_config.hpp"

namespace srt::launcher {
namespace {

enum class ValueKind : std::uint8_t { any, remote, reference, url, update_mode };

// A key that cannot make git run a program, so long as its value is of that kind. The star is for any subsection.
struct HarmlessKey {
  std::string_view key;
  GitConfigOf from = GitConfigOf::host;
  ValueKind value = ValueKind::any;
};

constexpr auto harmless_keys = [] {
  using enum GitConfigOf;
  return std::to_array<HarmlessKey>({
      {"branch.*.remote", host, ValueKind::remote},
      {"branch.*.pushremote", host, ValueKind::remote},
      {"branch.*.merge", host, ValueKind::reference},
      {"branch.*.rebase"},
      {"branch.*.description"},
      {"branch.*.vscode-merge-base"},
      {"submodule.*.active"},
      {"submodule.*.url", host, ValueKind::url},
      {"submodule.*.update", host, ValueKind::update_mode},
      {"lfs.repositoryformatversion"},
      {"core.repositoryformatversion", new_repository},
      {"core.bare", new_repository},
      {"core.filemode", new_repository},
      {"core.ignorecase", new_repository},
      {"core.logallrefupdates", new_repository},
      {"core.symlinks", new_repository},
      {"extensions.objectformat", new_repository},
      {"extensions.refstorage", new_repository},
      {"remote.*.url", new_repository, ValueKind::url},
      {"remote.*.fetch", new_repository},
      {"remote.*.tagopt", new_repository},
      {"remote.*.promisor", new_repository},
      {"remote.*.partialclonefilter", new_repository},
      {"submodule.active", new_repository},
      {"user.name", new_repository},
      {"user.email", new_repository},
      {"core.worktree", new_submodule},
  });
}();

const HarmlessKey* find_harmless(const GitConfig::Entry& entry, GitConfigOf whose) {
  const std::string key = entry.has_subsection() ? fmt::format("{}.*.{}", entry.section(), entry.name()) : entry.key;
  const auto* found = std::ranges::find(harmless_keys, key, &HarmlessKey::key);
  return found != harmless_keys.end() && found->from <= whose ? found : nullptr;
}

bool is_of_kind(const GitConfig::Entry& entry, ValueKind kind, const std::set<std::string_view>& keys) {
  const std::string value = entry.value.value_or("");
  switch (kind) {
    case ValueKind::any: return true;
    // Git takes any other name for a URL or a path, and would run the hooks of a repository there.
    case ValueKind::remote: return value == "." || keys.contains(fmt::format("remote.{}.url", value));
    case ValueKind::reference: return value.starts_with("refs/");
    // Two colons name a helper program, unless they are in an IPv6 address.
    case ValueKind::url: return !value.starts_with('-') && !value.substr(0, value.find('[')).contains("::");
    case ValueKind::update_mode: return !value.starts_with('!');
  }
  return false;
}

std::vector<GitConfig::Entry> other_entries(const GitConfig& config, GitConfigOf whose) {
  std::vector<GitConfig::Entry> others;
  std::ranges::remove_copy_if(config.entries, std::back_inserter(others),
                              [&](const GitConfig::Entry& entry) { return find_harmless(entry, whose) != nullptr; });
  return others;
}

// Their order counts, since a later value overrides an earlier one.
std::optional<std::string> first_other_change(const GitConfig& before, const GitConfig& after, GitConfigOf whose) {
  const auto old_ones = other_entries(before, whose);
  const auto new_ones = other_entries(after, whose);
  const auto [old_one, new_one] = std::ranges::mismatch(old_ones, new_ones);
  if (old_one == old_ones.end() && new_one == new_ones.end()) return std::nullopt;
  const bool was_removed = new_ones.size() < old_ones.size();
  return was_removed ? old_one->key : new_one->key;
}

}  // namespace

std::optional<std::string> objection_to_change(std::string_view before, std::string_view after, GitConfigOf whose) {
  const GitConfig old_config = GitConfig::parse(before);
  const GitConfig new_config = GitConfig::parse(after);
  if (!old_config.is_valid || !new_config.is_valid) return "git's configuration is malformed";
  if (const auto key = first_other_change(old_config, new_config, whose)) return "git's " + *key;

  const std::set<GitConfig::Entry> old_entries(old_config.entries.begin(), old_config.entries.end());
  std::set<std::string_view> keys;
  for (const GitConfig::Entry& entry : new_config.entries) keys.insert(entry.key);
  for (const GitConfig::Entry& entry : new_config.entries) {
    if (old_entries.contains(entry)) continue;
    if (!is_of_kind(entry, find_harmless(entry, whose)->value, keys)) return "git's " + entry.key;
  }
  return std::nullopt;
}

}  // namespace srt::launcher
