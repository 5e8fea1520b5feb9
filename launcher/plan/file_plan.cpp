#include "launcher/plan/file_plan.hpp"

#include <array>

#include "launcher/plan/entries.hpp"
#include "launcher/plan/own_rules.hpp"
#include "launcher/plan/protected_names.hpp"
#include "launcher/plan/proxy_plan.hpp"
#include "launcher/plan/rules.hpp"
#include "launcher/plan/search.hpp"
#include "launcher/plan/temporary_directory.hpp"

namespace srt::launcher {
namespace {

constexpr std::array log_directories{".npm/_logs", ".claude/debug"};

std::string origin_of(std::string_view list, const PathEntry& entry) { return fmt::format("{} {}", list, entry.text); }

Effect effect_of(Purpose purpose) { return purpose == Purpose::allow_read ? Effect::allow : Effect::deny; }

// Turns the settings into Rules.
class FilePlanner {
 public:
  FilePlanner(const Settings& settings, const Caller& caller, const Files& files)
      : settings_(settings),
        lists_(settings.filesystem),
        caller_(caller),
        files_(files),
        rules_(files, caller.home.empty() ? "" : resolve(files, caller.home).path),
        protected_names_(settings, files, rules_),
        search_(files) {}

  Result<> fill(Plan& plan, CredentialPlanner& credentials) && {
    auto roots = listed_roots();
    if (!roots) return failure_of(roots);
    add_writable_roots(*roots);
    if (!lists_.disabled) {
      if (auto done = add_list("denyRead", lists_.deny_read, Purpose::deny_read); !done) return done;
      if (auto done = add_list("allowRead", lists_.allow_read, Purpose::allow_read); !done) return done;
      if (auto done = add_list("denyWrite", lists_.deny_write, Purpose::deny_write); !done) return done;
      if (auto done = add_list("credentials.files", denied_credentials(), Purpose::conceal); !done) return done;
    }
    if (confines_writes(lists_)) protected_names_.protect_in(caller_.directory, search_);
    for (const auto& [path, purpose, origin] : std::move(search_).run()) apply({path, origin}, purpose);
    if (confines_writes(lists_)) add_log_directories();
    add_own_rules(caller_, files_, rules_);
    guard_proxy_files(plan.proxy, files_, rules_);
    if (auto done = credentials.mask_files(caller_, files_, rules_); !done) return done;
    plan.files = rules_.plan();
    plan.warnings.insert(plan.warnings.end(), rules_.warnings().begin(), rules_.warnings().end());
    for (const Rule& root : *roots) warn_if_useless(root, plan.warnings);
    if (auto checked = check_nesting(plan, lists_, caller_, files_, rules_); !checked) return checked;
    return add_unix_sockets(plan.unix_sockets);
  }

 private:
  [[nodiscard]] Result<std::vector<Rule>> listed_roots() const {
    std::vector<Rule> roots;
    if (!confines_writes(lists_)) return roots;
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

  void add_writable_roots(const std::vector<Rule>& roots) {
    if (confines_writes(lists_)) {
      allow_writes_and_temporary_files(roots, caller_, files_, rules_);
    } else {
      rules_.allow_write({{"/", lists_.disabled ? "filesystem.disabled" : "filesystem.default"}});
    }
  }

  void warn_if_useless(const Rule& root, std::vector<std::string>& warnings) const {
    const Resolved resolved = resolve(files_, root.path);
    const bool is_there = resolved.exists() || resolved.kind == Kind::unknown;
    if (!is_there || resolved.ends_in_link || is_in_dev_or_proc(resolved.path)) return;
    if (caller_.is_root && files_.may_write(root.path) != Permission::granted) {
      warnings.push_back(fmt::format("{}: root cannot write there without its privileges", root.origin));
    } else if (resolved.exists() && rules_.access(resolved.path) == Access::hidden) {
      warnings.push_back(fmt::format("{}: a read deny on the same path hides it; see allowRead", root.origin));
    }
  }

  Result<> add_list(std::string_view name, const std::vector<PathEntry>& entries, Purpose purpose) {
    for (const PathEntry& entry : entries) {
      auto readings = read_entry(entry, effect_of(purpose), caller_, files_);
      if (!readings) return failure_of(readings);
      const std::string origin = origin_of(name, entry);
      if (readings->path) apply({*readings->path, origin}, purpose);
      for (const Readings::Pattern& pattern : readings->patterns) add_pattern(pattern, purpose, origin);
    }
    return {};
  }

  void add_pattern(const Readings::Pattern& pattern, Purpose purpose, const std::string& origin) {
    const Resolved start = resolve(files_, pattern.directory);
    if (effect_of(purpose) == Effect::allow && rules_.passes_writable_link(start)) return;
    if (start.kind == Kind::unknown || is_in_dev_or_proc(start.path)) {
      apply({pattern.directory, origin}, purpose);
    } else if (start.kind == Kind::directory) {
      if (effect_of(purpose) == Effect::deny) rules_.hold_way_to(start);
      search_.add(start.path, pattern.text, purpose, origin);
    }
  }

  void apply(const Rule& rule, Purpose purpose) {
    switch (purpose) {
      case Purpose::deny_read: rules_.deny_read(rule); break;
      case Purpose::conceal: rules_.conceal(rule); break;
      case Purpose::allow_read: rules_.allow_read(rule); break;
      case Purpose::deny_write:
      case Purpose::protected_name: rules_.deny_write(rule); break;
      case Purpose::repository: protected_names_.protect_repository(rule.path); break;
      case Purpose::passage: rules_.hold_way_to(resolve(files_, rule.path)); break;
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

  Result<> add_unix_sockets(std::vector<std::string>& sockets) const {
    for (const std::string& text : settings_.network.allow_unix_sockets) {
      if (text.empty()) continue;
      auto readings = read_entry({.text = text, .literal = true}, Effect::allow, caller_, files_);
      if (!readings) return failure_of(readings);
      Resolved resolved = resolve(files_, *readings->path);
      if (confines_writes(lists_) && rules_.passes_writable_link(resolved)) continue;
      if (resolved.exists()) sockets.push_back(std::move(resolved.path));
    }
    return {};
  }

  const Settings& settings_;
  const FilesystemSettings& lists_;
  const Caller& caller_;
  const Files& files_;
  Rules rules_;
  ProtectedNames protected_names_;
  Search search_;
};

}  // namespace

Result<> plan_files(Plan& plan, const Settings& settings, const Caller& caller, const Files& files,
                    CredentialPlanner& credentials) {
  return FilePlanner(settings, caller, files).fill(plan, credentials);
}

}  // namespace srt::launcher
