#include "launcher/plan/file_plan.hpp"

#include <array>

#include "launcher/plan/entries.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/plan/proxy_plan.hpp"
#include "launcher/plan/rules.hpp"
#include "launcher/plan/search.hpp"

namespace srt::launcher {
namespace {

// Programs on the host run or obey what these hold.
constexpr std::array protected_files{".bashrc",    ".bash_profile", ".zshrc",     ".zprofile", ".profile",
                                     ".gitconfig", ".gitmodules",   ".ripgreprc", ".mcp.json"};
constexpr std::array protected_directories{".vscode", ".idea", ".claude/commands", ".claude/agents"};

// Large, and full of names that a branch may have.
constexpr std::array git_stores{"objects", "refs", "logs", "lfs", "hooks", "rr-cache"};

constexpr std::array log_directories{".npm/_logs", ".claude/debug"};

constexpr const char* protected_name = "a protected name";

std::string origin_of(std::string_view list, const PathEntry& entry) { return fmt::format("{} {}", list, entry.text); }

// Turns the settings into Rules.
class Planner {
 public:
  Planner(const Settings& settings, const Caller& caller, const Files& files)
      : settings_(settings),
        lists_(settings.filesystem),
        caller_(caller),
        files_(files),
        rules_(files, caller.home.empty() ? "" : resolve(files, caller.home).path),
        search_(files) {}

  Result<> fill(Plan& plan, CredentialPlanner& credentials) && {
    const auto roots = listed_roots();
    if (!roots) return std::unexpected(roots.error());
    add_writable_roots(*roots);
    if (!lists_.disabled) {
      if (auto done = add_list("denyRead", lists_.deny_read, Purpose::deny_read); !done) return done;
      if (auto done = add_list("allowRead", lists_.allow_read, Purpose::allow_read); !done) return done;
      if (auto done = add_list("denyWrite", lists_.deny_write, Purpose::deny_write); !done) return done;
      if (auto done = add_list("credentials.files", denied_credentials(), Purpose::conceal); !done) return done;
    }
    if (confines_writes()) add_mandatory_denies();
    for (const auto& [path, purpose, origin] : std::move(search_).run()) apply({path, origin}, purpose);
    if (confines_writes()) add_log_directories();
    add_own_rules();
    guard_proxy_files(plan.proxy, files_, rules_);
    if (auto done = credentials.mask_files(caller_, files_, rules_); !done) return done;
    plan.files = rules_.plan();
    plan.warnings.insert(plan.warnings.end(), rules_.warnings().begin(), rules_.warnings().end());
    for (const Rule& root : *roots) warn_if_useless(root, plan.warnings);
    if (auto checked = check_nesting(plan); !checked) return checked;
    return add_unix_sockets(plan.unix_sockets);
  }

 private:
  [[nodiscard]] bool confines_writes() const { return !lists_.disabled && !lists_.default_allow; }

  [[nodiscard]] Result<std::vector<Rule>> listed_roots() const {
    std::vector<Rule> roots;
    if (!confines_writes()) return roots;
    for (const PathEntry& entry : lists_.allow_write) {
      auto readings = read_entry(entry, Effect::allow, caller_, files_);
      if (!readings) return failure_of(readings);
      if (readings->path) roots.push_back({std::move(*readings->path), origin_of("allowWrite", entry)});
    }
    return roots;
  }

  [[nodiscard]] std::vector<PathEntry> denied_credentials() const {
    std::vector<PathEntry> entries;
    for (const CredentialEntry& file : settings_.credentials.files) {
      if (file.mode == CredentialEntry::Mode::deny) entries.push_back({file.name});
    }
    return entries;
  }

  void add_writable_roots(std::vector<Rule> roots) {
    if (!confines_writes()) {
      rules_.allow_write({{"/", lists_.disabled ? "filesystem.disabled" : "filesystem.default"}});
      return;
    }
    const Rule temporary{std::string(default_temporary_directory), "the temporary directory"};
    const bool exists = files_.kind(temporary.path) == Kind::directory;
    const bool is_shared = exists && should_share(temporary.path, roots);
    if (is_shared) roots.push_back(temporary);
    rules_.allow_write(roots);
    if (exists ? !is_shared : should_provide(temporary.path)) rules_.allow_scratch(temporary);
  }

  // Another user's directory is not ours to share, unless the command is to work in it.
  [[nodiscard]] bool should_share(const std::string& temporary, const std::vector<Rule>& roots) const {
    const auto needs_it = [&](const Rule& root) {
      const std::string path = resolve(files_, root.path).path;
      return is_within(parent_of(path), temporary) ||
             (is_within(temporary, path) && files_.may_write(temporary) == Permission::granted);
    };
    return files_.is_callers(temporary) || is_within(caller_.directory, temporary) ||
           std::ranges::any_of(roots, needs_it);
  }

  [[nodiscard]] bool should_provide(const std::string& temporary) const {
    if (chosen_temporary_directory(caller_.environment).value_or(temporary) != temporary) return false;
    const Resolved place = resolve(files_, temporary);
    return place.kind == Kind::absent && !place.stopped_short && !place.ends_in_link &&
           files_.may_write(std::string(parent_of(place.path))) == Permission::granted;
  }

  void warn_if_useless(const Rule& root, std::vector<std::string>& warnings) const {
    const Resolved resolved = resolve(files_, root.path);
    const bool is_there = resolved.exists() || resolved.kind == Kind::unknown;
    if (!is_there || resolved.ends_in_link || is_replaced(resolved.path)) return;
    if (caller_.is_root && files_.may_write(root.path) != Permission::granted) {
      warnings.push_back(fmt::format("{}: root cannot write there without its privileges", root.origin));
    } else if (resolved.exists() && rules_.access(resolved.path) == Access::hidden) {
      warnings.push_back(fmt::format("{}: a read deny on the same path hides it; see allowRead", root.origin));
    }
  }

  Result<> add_list(std::string_view name, const std::vector<PathEntry>& entries, Purpose purpose) {
    const Effect effect = purpose == Purpose::allow_read ? Effect::allow : Effect::deny;
    for (const PathEntry& entry : entries) {
      auto readings = read_entry(entry, effect, caller_, files_);
      if (!readings) return failure_of(readings);
      const std::string origin = origin_of(name, entry);
      if (readings->path) apply({*readings->path, origin}, purpose);
      for (const auto& [directory, pattern] : readings->patterns) {
        const Resolved start = resolve(files_, directory);
        if (effect == Effect::allow && rules_.passes_writable_link(start)) continue;
        if (start.kind == Kind::unknown || is_replaced(start.path)) {
          apply({directory, origin}, purpose);
        } else if (start.kind == Kind::directory) {
          if (effect == Effect::deny) rules_.hold_links(start);
          search_.add(start.path, pattern, purpose, origin);
        }
      }
    }
    return {};
  }

  void apply(const Rule& rule, Purpose purpose) {
    switch (purpose) {
      case Purpose::deny_read: rules_.deny_read(rule); break;
      case Purpose::conceal: rules_.conceal(rule); break;
      case Purpose::allow_read: rules_.allow_read(rule); break;
      case Purpose::deny_write:
      case Purpose::protected_name: rules_.deny_write(rule); break;
      case Purpose::repository: protect_repository(rule.path); break;
      case Purpose::passage: rules_.hold_links(resolve(files_, rule.path)); break;
    }
  }

  // Even in a read-only working directory, one of these may be a link to something writable.
  void add_mandatory_denies() {
    for (const char* name : protected_files) rules_.deny_write({join(caller_.directory, name), protected_name});
    for (const char* name : protected_directories) rules_.deny_write({join(caller_.directory, name), protected_name});
    protect_repository(join(caller_.directory, ".git"));
    if (rules_.grants_writing_in(caller_.directory)) search_for_protected_names();
  }

  void search_for_protected_names() {
    std::string prefix;
    const auto seek = [&](const char* name, Purpose purpose = Purpose::protected_name) {
      search_.add(caller_.directory, prefix + name, purpose, protected_name);
    };
    const int depth = settings_.mandatory_deny_search_depth;
    for (int level = 0; level < depth; ++level, prefix += "*/") {
      std::ranges::for_each(protected_files, seek);
      if (level > 0 && level == depth - 1) break;
      std::ranges::for_each(protected_directories, seek);
      seek(".git", Purpose::repository);
      seek(".git/hooks");  // For the other letter cases.
      if (!lists_.allow_git_config) seek(".git/config");
    }
  }

  void protect_repository(const std::string& dot_git) {
    if (resolve(files_, dot_git).kind != Kind::directory) {
      rules_.deny_write_if_present({dot_git, protected_name});
      return;
    }
    protect_hooks_and_config(dot_git);
    protect_redirections(dot_git);
    for (const char* name : {"modules", "worktrees"}) {
      const Resolved inner = resolve(files_, join(dot_git, name));
      if (inner.kind != Kind::directory || !rules_.grants_writing_in(inner.path)) continue;
      rules_.hold_links(inner);
      protect_inner_repositories(inner.path, false);
    }
  }

  void protect_hooks_and_config(const std::string& directory) {
    rules_.deny_write({join(directory, "hooks"), protected_name});
    if (!lists_.allow_git_config) rules_.deny_write({join(directory, "config"), protected_name});
  }

  // These get no stand-in: any commondir makes git ignore core.bare and core.worktree.
  void protect_redirections(const std::string& directory) {
    rules_.deny_write_if_present({join(directory, "commondir"), protected_name});
    if (!lists_.allow_git_config) rules_.deny_write_if_present({join(directory, "config.worktree"), protected_name});
  }

  // A submodule's name may hold slashes, and it may have submodules and worktrees of its own.
  void protect_inner_repositories(const std::string& directory, bool is_repository) {
    const auto entries = files_.list(directory);
    if (!entries) {
      rules_.deny_write({directory, protected_name});
      return;
    }
    for (const auto& [name, kind] : *entries) {
      const bool is_store = is_repository && std::ranges::count(git_stores, name) > 0;
      if (kind == Kind::file || is_store) continue;
      const std::string path = join(directory, name);
      if (resolve(files_, path).kind == Kind::file) continue;
      const bool has_config = resolve(files_, join(path, "config")).kind == Kind::file;
      if (has_config) protect_hooks_and_config(path);
      protect_redirections(path);
      if (kind == Kind::directory) protect_inner_repositories(path, files_.kind(join(path, "HEAD")) != Kind::absent);
    }
  }

  // These come last because, unlike allowWrite, they do not reopen what is hidden.
  void add_log_directories() {
    if (caller_.home.empty()) return;
    for (const char* name : log_directories) {
      const std::string path = join(caller_.home, name);
      const Resolved resolved = resolve(files_, path);
      if (!resolved.exists() || rules_.passes_writable_link(resolved)) continue;
      if (rules_.access(resolved.path) != Access::hidden) rules_.allow_write({{path, "a log directory"}});
    }
  }

  // What holds whatever the settings say.
  void add_own_rules() {
    const Rule kernel_files{"/sys", "the kernel's files"};
    rules_.allow_read_unless_named(kernel_files);
    rules_.deny_write_if_present(kernel_files);
    for (const std::string& path : caller_.settings_files) rules_.deny_write({path, "a settings file"});
    for (const std::string& path : caller_.guarded_files) rules_.deny_write({path, "--guard-file"});
    for (const std::string& path : caller_.secret_files) rules_.conceal({path, "--secret-file"});
    if (!caller_.violations_file.empty()) rules_.deny_write_of_own_file({caller_.violations_file, "--violations"});
    if (caller_.violations_file_is_pipe) conceal_channel({caller_.violations_file, "--violations"});
    if (!caller_.control_file.empty()) conceal_channel({caller_.control_file, "--control-fd"});
    if (!caller_.launcher_program.empty()) protect_programs(caller_.launcher_program);
    // Root's files seem to be nobody's inside, and ssh refuses to run if it includes such a file.
    const Rule ssh_includes{"/etc/ssh/ssh_config.d", "ssh would reject its owner"};
    if (!caller_.is_root && files_.kind(ssh_includes.path) == Kind::directory) rules_.deny_read(ssh_includes);
  }

  void conceal_channel(const Rule& rule) {
    const Resolved resolved = resolve(files_, rule.path);
    if (resolved.exists() && !is_replaced(resolved.path)) rules_.conceal(rule);
  }

  // The next launch runs these unconfined.
  void protect_programs(const std::string& launcher) {
    const std::string origin = "one of srt's programs";
    rules_.deny_write_if_present({launcher, origin});
    const std::string alias = join(parent_of(launcher), "srt");
    const Resolved target = resolve(files_, alias);
    // Every launch would otherwise pay for a watch on this link.
    if (target.path != launcher || rules_.is_replaceable(target)) rules_.deny_write_if_present({alias, origin});
    for (const std::string& path : proxy_candidates(launcher)) rules_.deny_write({path, origin});
  }

  // A mount keeps a name in place only against its own namespace, and a nested one can shed all of ours.
  Result<> check_nesting(Plan& plan) const {
    if (!plan.nested_user_namespaces) return {};
    const auto exposed = replaceable_own_file();
    if (exposed && confines_writes()) {
      return fail(
          "allowNestedUserNamespaces would let the command replace {}, which later launches trust; "
          "move it out of the writable paths, narrow allowWrite, or turn the switch off",
          *exposed);
    }
    const auto is_exposed = [&](const Region& region) { return denies_writes_in_writable_tree(plan.files, region); };
    if (exposed || !plan.files.pins.empty() || std::ranges::any_of(plan.files.regions, is_exposed)) {
      plan.warnings.push_back(fmt::format(
          "allowNestedUserNamespaces lets a hostile command rename or replace what is guarded in a writable tree{}",
          exposed ? ", even " + *exposed : ""));
    }
    return {};
  }

  [[nodiscard]] std::optional<std::string> replaceable_own_file() const {
    std::vector<std::string> paths = caller_.guarded_files;
    if (!caller_.settings_files.empty()) paths.push_back(caller_.settings_files.back());
    paths.insert(paths.end(), {caller_.launcher_program, caller_.proxy_program});
    for (const std::string& path : paths) {
      if (!path.empty() && rules_.is_replaceable(resolve(files_, path))) return path;
    }
    return std::nullopt;
  }

  Result<> add_unix_sockets(std::vector<std::string>& sockets) const {
    for (const std::string& text : settings_.network.allow_unix_sockets) {
      if (text.empty()) continue;
      auto readings = read_entry({.text = text, .literal = true}, Effect::allow, caller_, files_);
      if (!readings) return failure_of(readings);
      Resolved resolved = resolve(files_, *readings->path);
      if (confines_writes() && rules_.passes_writable_link(resolved)) continue;
      if (resolved.exists()) sockets.push_back(std::move(resolved.path));
    }
    return {};
  }

  const Settings& settings_;
  const FilesystemSettings& lists_;
  const Caller& caller_;
  const Files& files_;
  Rules rules_;
  Search search_;
};

}  // namespace

Result<> plan_files(Plan& plan, const Settings& settings, const Caller& caller, const Files& files,
                    CredentialPlanner& credentials) {
  return Planner(settings, caller, files).fill(plan, credentials);
}

}  // namespace srt::launcher
