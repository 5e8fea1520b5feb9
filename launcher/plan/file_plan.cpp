#include "launcher/plan/file_plan.hpp"

#include <array>

#include "launcher/plan/entries.hpp"
#include "launcher/plan/proxy_plan.hpp"
#include "launcher/plan/rules.hpp"
#include "launcher/plan/search.hpp"

namespace srt::launcher {
namespace {

// Programs on the host run or obey what these hold.
constexpr std::array protected_files{".bashrc",    ".bash_profile", ".zshrc",     ".zprofile", ".profile",
                                     ".gitconfig", ".gitmodules",   ".ripgreprc", ".mcp.json"};
constexpr std::array protected_directories{".vscode", ".idea", ".claude/commands", ".claude/agents"};

constexpr std::array log_directories{".npm/_logs", ".claude/debug"};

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

  Result<> fill(Plan& plan) && {
    if (auto done = add_writable_roots(plan.warnings); !done) return done;
    if (!lists_.disabled) {
      if (auto done = add_list(lists_.deny_read, Purpose::deny_read); !done) return done;
      if (auto done = add_list(lists_.allow_read, Purpose::allow_read); !done) return done;
      if (auto done = add_list(lists_.deny_write, Purpose::deny_write); !done) return done;
    }
    if (confines_writes() && rules_.grants_writing_in(caller_.directory)) add_mandatory_denies();
    for (const Match& match : std::move(search_).run()) apply(match.path, match.purpose);
    if (confines_writes()) add_log_directories();
    add_own_rules();
    guard_proxy_files(plan.proxy, files_, rules_);
    plan.files = rules_.plan();
    plan.warnings.insert(plan.warnings.end(), rules_.warnings().begin(), rules_.warnings().end());
    return add_unix_sockets(plan.unix_sockets);
  }

 private:
  [[nodiscard]] bool confines_writes() const { return !lists_.disabled && !lists_.default_allow; }

  Result<> add_writable_roots(std::vector<std::string>& warnings) {
    if (!confines_writes()) {
      rules_.allow_write({"/"});
      return {};
    }
    std::vector<std::string> roots;
    for (const PathEntry& entry : lists_.allow_write) {
      auto readings = read_entry(entry, Effect::allow, caller_, files_);
      if (!readings) return failure_of(readings);
      if (!readings->path) continue;
      if (caller_.is_root && files_.kind(*readings->path) != Kind::absent &&
          files_.may_write(*readings->path) == Permission::refused) {
        warnings.push_back(
            fmt::format("allowWrite names {}, which root cannot write without its privileges", entry.text));
      }
      roots.push_back(std::move(*readings->path));
    }
    // Another user's directory is not ours to share, unless the command is to work in it.
    const std::string temporary(default_temporary_directory);
    const bool exists = files_.kind(temporary) == Kind::directory;
    const auto is_inside = [&](const std::string& path) { return is_within(parent_of(path), temporary); };
    const bool is_shared = exists && (files_.is_callers(temporary) || is_within(caller_.directory, temporary) ||
                                      std::ranges::any_of(roots, is_inside));
    if (is_shared) roots.push_back(temporary);
    rules_.allow_write(roots);
    if (exists && !is_shared) rules_.allow_scratch(temporary);
    return {};
  }

  Result<> add_list(const std::vector<PathEntry>& entries, Purpose purpose) {
    const Effect effect = purpose == Purpose::allow_read ? Effect::allow : Effect::deny;
    for (const PathEntry& entry : entries) {
      auto readings = read_entry(entry, effect, caller_, files_);
      if (!readings) return failure_of(readings);
      if (readings->path) apply(*readings->path, purpose);
      for (const auto& [directory, pattern] : readings->patterns) {
        const Resolved start = resolve(files_, directory);
        if (effect == Effect::allow && rules_.passes_writable_link(start)) continue;
        if (start.kind == Kind::unknown || is_replaced(start.path)) {
          apply(directory, purpose);
        } else if (start.kind == Kind::directory) {
          search_.add(start.path, pattern, purpose);
        }
      }
    }
    return {};
  }

  void apply(const std::string& path, Purpose purpose) {
    switch (purpose) {
      case Purpose::deny_read: rules_.deny_read(path); break;
      case Purpose::allow_read: rules_.allow_read(path); break;
      case Purpose::deny_write:
      case Purpose::protected_name: rules_.deny_write(path); break;
      case Purpose::repository: protect_repository(path); break;
    }
  }

  void add_mandatory_denies() {
    for (const char* name : protected_files) rules_.deny_write(join(caller_.directory, name));
    for (const char* name : protected_directories) rules_.deny_write(join(caller_.directory, name));

    const int depth = settings_.mandatory_deny_search_depth;
    std::string prefix;
    for (int level = 0; level < depth; ++level, prefix += "*/") {
      for (const char* name : protected_files) search_.add(caller_.directory, prefix + name, Purpose::protected_name);
      if (level > 0 && level == depth - 1) break;
      for (const char* name : protected_directories) {
        search_.add(caller_.directory, prefix + name, Purpose::protected_name);
      }
      search_.add(caller_.directory, prefix + ".git", Purpose::repository);
    }
  }

  void protect_repository(const std::string& dot_git) {
    if (resolve(files_, dot_git).kind != Kind::directory) {
      rules_.deny_write_if_present(dot_git);
      return;
    }
    rules_.deny_write(join(dot_git, "hooks"));
    if (!lists_.allow_git_config) rules_.deny_write(join(dot_git, "config"));
  }

  // These come last because, unlike allowWrite, they do not reopen what is hidden.
  void add_log_directories() {
    if (caller_.home.empty()) return;
    for (const char* name : log_directories) {
      const std::string path = join(caller_.home, name);
      const Resolved resolved = resolve(files_, path);
      if (!resolved.exists() || rules_.passes_writable_link(resolved)) continue;
      if (rules_.access(resolved.path) != Access::hidden) rules_.allow_write({path});
    }
  }

  // What holds whatever the settings say.
  void add_own_rules() {
    rules_.allow_read_unless_named("/sys");
    rules_.deny_write_if_present("/sys");
    for (const std::string& path : caller_.settings_files) rules_.deny_write(path);
    for (const std::string& path : {caller_.violations_file, caller_.launcher_program, caller_.proxy_program}) {
      if (!path.empty()) rules_.deny_write_if_present(path);
    }
    // Root's files seem to be nobody's inside, and ssh refuses to run if it includes such a file.
    const std::string ssh_includes = "/etc/ssh/ssh_config.d";
    if (!caller_.is_root && files_.kind(ssh_includes) == Kind::directory) rules_.deny_read(ssh_includes);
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

Result<> plan_files(Plan& plan, const Settings& settings, const Caller& caller, const Files& files) {
  return Planner(settings, caller, files).fill(plan);
}

}  // namespace srt::launcher
