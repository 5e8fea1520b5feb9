#include "launcher/plan/file_rules.hpp"

#include <array>

#include "launcher/plan/browser_policy.hpp"
#include "launcher/plan/devices.hpp"
#include "launcher/plan/entries.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/plan/mounts.hpp"
#include "launcher/plan/own_rules.hpp"
#include "launcher/plan/precedence.hpp"
#include "launcher/plan/proxy_plan.hpp"
#include "launcher/plan/repository_access.hpp"
#include "launcher/plan/scratch.hpp"
#include "launcher/plan/temporary_directory.hpp"
#include "policy/settings/protected_names.hpp"

namespace srt::launcher {
namespace {

constexpr std::string_view agents_state = ".local/state/srt";
constexpr std::array log_directories{".npm/_logs", ".claude/debug"};

std::string why_no_broker(const Settings& settings, const Caller& caller) {
  if (settings.filesystem.broker == false) return "filesystem.broker is false";
  if (settings.allow_nested_user_namespaces) return "nested user namespaces are allowed";
  return caller.broker_obstacle;
}

// Those that the host's git reads for every repository, with the caller's variables or without.
std::vector<std::string> shared_git_configs(const Caller& caller) {
  std::vector<std::string> paths{"/etc/gitconfig"};
  if (!caller.home.empty())
    paths.insert(paths.end(), {join(caller.home, ".gitconfig"), join(caller.home, ".config/git/config")});
  for (const auto& [name, below] :
       {std::pair("GIT_CONFIG_SYSTEM", ""), {"GIT_CONFIG_GLOBAL", ""}, {"XDG_CONFIG_HOME", "/git/config"}}) {
    const std::string_view value = find_variable(caller.environment, name).value_or("");
    if (value.starts_with('/')) paths.push_back(std::string(value) + below);
  }
  return paths;
}

// Turns the settings into rules.
class FilePlanner {
 public:
  FilePlanner(const Settings& settings, const RankedLists& ranked, const Caller& caller, const Files& files)
      : settings_(settings),
        lists_(ranked.lists),
        ranked_(ranked),
        caller_(caller),
        files_(files),
        obstacle_(why_no_broker(settings, caller)),
        resolver_(files, obstacle_.empty() ? Enforcer::broker : Enforcer::mounts) {}

  Result<> fill(Plan& plan, CredentialPlanner& credentials) && {
    if (lists_.broker == true && !obstacle_.empty()) return fail("filesystem.broker is true, but {}", obstacle_);
    if (auto added = add_writable_roots(plan.warnings); !added) return added;
    if (auto added = lists_.disabled ? Result<>() : add_lists(); !added) return added;
    if (auto added = add_scratch_space(plan.warnings); !added) return added;
    if (confines_writes(lists_)) protect_names();
    apply_matches();
    if (confines_writes(lists_)) add_log_directories();
    if (auto added = add_own_rules(caller_, files_, resolver_); !added) return added;
    guard_proxy_files(plan.proxy, files_, resolver_);
    if (auto done = credentials.mask_files(caller_, files_, resolver_); !done) return done;
    if (plan.proxy.termination) link_browser_policy(files_, resolver_);
    if (auto added = add_unix_sockets(plan.unix_sockets); !added) return added;

    std::ranges::copy(resolver_.resolution().warnings, std::back_inserter(plan.warnings));
    plan.files = {.book = resolver_.book(),
                  .rules = resolver_.rules(),
                  .is_brokered = obstacle_.empty() && has_rule_in_writable_tree(),
                  .broker_obstacle = obstacle_,
                  .scratch_bytes = lists_.scratch_bytes,
                  .home = caller_.home.empty() ? "" : resolve(files_, caller_.home).path};
    plan_mounts(plan, resolver_.resolution(), files_);
    for (const Rule& root : roots_) warn_if_useless(root, plan.warnings);
    if (!obstacle_.empty()) warn_of_what_mounts_cannot_hold(plan.warnings);
    return check_nesting(plan, lists_, caller_, files_, resolver_);
  }

 private:
  Result<> add_writable_roots(std::vector<std::string>& warnings) {
    if (!confines_writes(lists_)) {
      resolver_.allow_write({{"/", lists_.disabled ? "filesystem.disabled" : "filesystem.default"}});
      return read_scratch();
    }
    std::vector<std::pair<Rule, std::string>> patterns;
    for (const PathEntry& entry : lists_.allow_write) {
      auto readings = read_entry(entry, Effect::allow, caller_, files_);
      if (!readings) return failure_of(readings);
      const std::string origin = entry_origin("allowWrite", entry);
      // A name that exists as it is spelt is no pattern, though it has brackets.
      if (readings->path) roots_.push_back({*readings->path, origin});
      if (!readings->path)
        patterns.push_back({{readings->patterns.back().directory, origin}, readings->patterns.back().text});
      const Resolved place =
          resolve(files_, readings->path.value_or(patterns.empty() ? "/" : patterns.back().first.path));
      if (!readings->path) late_entries_.push_back({place.whole, origin});
      if (readings->path && place.kind == Kind::absent && std::ranges::count(lists_.create, entry.text) == 0)
        late_entries_.push_back({std::string(parent_of(place.whole)), origin});
    }
    if (auto read = read_scratch(); !read) return read;
    if (settings_.git_allows_commits) add_repository(warnings);
    std::vector<Rule> writable = roots_;
    const auto shared = shared_temporary_directory(roots_, scratch_, caller_, files_);
    if (shared) writable.push_back(*shared);
    resolver_.allow_write(writable);
    for (auto& [start, text] : patterns) resolver_.allow_write_pattern(start, std::move(text));
    if (!shared) add_private_temporary_directory(scratch_, caller_, files_, resolver_);
    return {};
  }

  Result<> read_scratch() {
    auto rules = scratch_rules(lists_, roots_, caller_, files_);
    if (!rules) return failure_of(rules);
    scratch_ = std::move(*rules);
    return {};
  }

  Result<> add_scratch_space(std::vector<std::string>& warnings) {
    add_scratch(scratch_, files_, resolver_, warnings);
    for (const auto& [directory, origin] : late_entries_) {
      if (auto checked = check_is_kept(origin, directory, resolver_.rules()); !checked) return checked;
    }
    return {};
  }

  // It reopens nothing, since whoever hid the repository did not mean that.
  void add_repository(std::vector<std::string>& warnings) {
    const auto repository = repository_of(caller_.directory, files_);
    if (!repository) return;
    const Access access = rules_as_listed(ranked_, settings_.credentials, caller_, files_).access(*repository);
    if (access == Access::hidden)
      warnings.push_back(fmt::format("git.allowCommits has no effect, since a read deny hides {}", *repository));
    if (access != Access::read_only) return;
    // A branch must not move on the host if the edits that it records are thrown away.
    const bool is_lost = lies_in_scratch(caller_.directory, scratch_, roots_, files_);
    (is_lost ? scratch_ : roots_).push_back({*repository, "git.allowCommits"});
  }

  Result<> add_lists() {
    if (auto done = add_list("denyRead", lists_.deny_read, Purpose::deny_read); !done) return done;
    if (auto done = add_list("denyRead", ranked_.final_denies, Purpose::conceal); !done) return done;
    if (auto done = add_list("allowRead", lists_.allow_read, Purpose::allow_read); !done) return done;
    if (auto done = add_list("denyWrite", lists_.deny_write, Purpose::deny_write); !done) return done;
    hide_agents_state();
    std::vector<PathEntry> denied_credentials;
    for (const CredentialEntry& file : settings_.credentials.files) {
      if (file.mode == CredentialEntry::Mode::deny) denied_credentials.push_back({file.name});
    }
    return add_list("credentials.files", denied_credentials, Purpose::conceal);
  }

  // It holds their logins. A profile cannot say this, since its deny would win over the agent's own allowWrite.
  void hide_agents_state() {
    const std::string path = join(caller_.home, agents_state);
    if (!caller_.home.empty() && (!ranked_.final_denies.empty() || resolve(files_, path).exists()))
      resolver_.deny({Purpose::deny_read, {path, "the state of other agents"}});
  }

  Result<> add_list(std::string_view name, const std::vector<PathEntry>& entries, Purpose purpose) {
    const Effect effect = purpose == Purpose::allow_read ? Effect::allow : Effect::deny;
    for (const PathEntry& entry : entries) {
      auto readings = read_entry(entry, effect, caller_, files_);
      if (!readings) return failure_of(readings);
      const std::string origin = entry_origin(name, entry);
      if (readings->path && effect == Effect::allow) resolver_.allow_read({*readings->path, origin});
      if (readings->path && effect == Effect::deny) resolver_.deny({purpose, {*readings->path, origin}});
      for (const auto& [directory, text] : readings->patterns) {
        if (effect == Effect::allow) resolver_.allow_read_pattern({directory, origin}, text);
        if (effect == Effect::deny) resolver_.deny({purpose, {directory, origin}, text});
      }
    }
    return {};
  }

  void protect_names() {
    Protection protection{.directories = {caller_.directory},
                          .depth = settings_.mandatory_deny_search_depth,
                          .released = lists_.unprotect,
                          .git_configs = shared_git_configs(caller_),
                          .home = caller_.home};
    for (const std::string& project : caller_.projects) {
      std::string real = resolve(files_, project).whole;
      if (real != caller_.directory) protection.directories.push_back(std::move(real));
    }
    if (lists_.allow_git_config) protection.released.emplace_back(git_config_name);
    for (const Rule& root : roots_) {
      Resolved resolved = resolve(files_, root.path);
      const bool is_tree = resolved.kind != Kind::file && resolver_.rules().has(resolved.whole, Purpose::allow_write);
      if (is_tree) protection.roots.push_back(std::move(resolved.whole));
    }
    // A broker that is needed anyway resolves them itself, once the command first writes.
    const bool can_wait = obstacle_.empty() && !protection.roots.empty();
    resolver_.protect(std::move(protection));
    if (!can_wait) resolver_.resolve_protection();
  }

  // The broker judges a write by its path, so with it only the read patterns call for a search.
  void apply_matches() {
    Purposes wanted = read_denies | tags(Purpose::allow_read);
    if (!obstacle_.empty()) wanted |= tags(Purpose::deny_write, Purpose::protected_name);
    for (const Match& match : survey(resolver_.rules(), resolver_.book().protection, wanted, files_))
      resolver_.apply(match);
  }

  // These come last because, unlike allowWrite, they do not reopen what is hidden.
  void add_log_directories() {
    if (caller_.home.empty()) return;
    for (const char* name : log_directories) {
      const std::string path = join(caller_.home, name);
      const Resolved resolved = resolve(files_, path);
      if (!resolved.exists() || resolver_.passes_writable_link(resolved)) continue;
      const Access access = resolver_.rules().access(resolved.path);
      if (access != Access::hidden && access != Access::scratch) resolver_.allow_write({{path, "a log directory"}});
    }
  }

  [[nodiscard]] bool has_rule_in_writable_tree() const {
    const PathRules& rules = resolver_.rules();
    if (has_any(rules.standing_of("/").here | rules.standing_of("/").below, Purpose::late_grant)) return true;
    if (resolver_.book().protection && !resolver_.book().protection->roots.empty()) return true;
    return std::ranges::any_of(rules.entries(), [&](const auto& entry) {
      if (!has_any(entry.second.here, Purpose::allow_write) || has_any(entry.second.here, Purpose::temporary))
        return false;
      const Standing root = rules.standing_of(entry.first);
      return takes_writes(root.access) && ((root.below | root.pending) & restrictions) != 0;
    });
  }

  void warn_if_useless(const Rule& root, std::vector<std::string>& warnings) const {
    const Resolved resolved = resolve(files_, root.path);
    const bool is_there = resolved.exists() || resolved.kind == Kind::unknown;
    if (!is_there || resolved.ends_in_link || is_in_dev_or_proc(resolved.path)) return;
    if (caller_.is_root && files_.may_write(root.path) != Permission::granted) {
      warnings.push_back(fmt::format("{}: root cannot write there without its privileges", root.origin));
    } else if (resolved.exists() && resolver_.rules().access(resolved.path) == Access::hidden) {
      warnings.push_back(fmt::format("{}: a read deny on the same path hides it; see allowRead", root.origin));
    }
  }

  void warn_of_what_mounts_cannot_hold(std::vector<std::string>& warnings) const {
    const PathRules& rules = resolver_.rules();
    std::string unheld;
    for (const Rule& late : late_entries_) unheld += fmt::format("\n  {} grants only what exists now", late.origin);
    for (const auto& [directory, text, purpose, origin] : rules.patterns()) {
      const Standing start = rules.standing_of(directory);
      if (purpose != Purpose::deny_write || !has_any(start.above | start.below, Purpose::allow_write)) continue;
      unheld += fmt::format("\n  {} denies only what exists now", origin);
    }
    const std::string dot_git = repository_of(caller_.directory, files_).value_or(join(caller_.directory, ".git"));
    if (confines_writes(lists_) && files_.kind(dot_git) == Kind::directory &&
        rules.access(dot_git) == Access::writable) {
      unheld += "\n  the command can create .git/commondir, and so choose the hooks of git on the host";
    }
    if (!unheld.empty())
      warnings.push_back(fmt::format("mounts alone hold the file rules, since {}:{}", obstacle_, unheld));
  }

  Result<> add_unix_sockets(std::vector<std::string>& sockets) {
    for (const std::string& text : settings_.network.allow_unix_sockets) {
      if (text.empty()) continue;
      auto readings = read_entry({.text = text, .literal = true}, Effect::allow, caller_, files_);
      if (!readings) return failure_of(readings);
      Resolved resolved = resolve(files_, *readings->path);
      if (confines_writes(lists_) && resolver_.passes_writable_link(resolved)) continue;
      if (!resolved.exists()) continue;
      const Standing standing = resolver_.rules().standing_of(resolved.path);
      if (standing.access == Access::scratch && !has_any(standing.here, Purpose::scratch))
        resolver_.take_from_host({resolved.path, "allowUnixSockets " + text});
      sockets.push_back(std::move(resolved.path));
    }
    return {};
  }

  const Settings& settings_;
  const FilesystemSettings& lists_;
  const RankedLists& ranked_;
  const Caller& caller_;
  const Files& files_;
  std::string obstacle_;
  RuleResolver resolver_;
  std::vector<Rule> roots_;         // Those of allowWrite that are no patterns.
  std::vector<Rule> late_entries_;  // Its patterns and absent paths, by the directory in which they grant names.
  std::vector<Rule> scratch_;
};

}  // namespace

Result<> plan_files(Plan& plan, const Settings& settings, const Caller& caller, const Files& files,
                    CredentialPlanner& credentials) {
  auto ranked = let_denies_win(settings.filesystem, caller, files, plan.warnings);
  if (!ranked) return failure_of(ranked);
  if (auto filled = FilePlanner(settings, *ranked, caller, files).fill(plan, credentials); !filled) return filled;
  auto devices = devices_for(*ranked, settings.credentials, caller, files);
  if (!devices) return failure_of(devices);
  plan.files.devices = std::move(*devices);
  return {};
}

}  // namespace srt::launcher
