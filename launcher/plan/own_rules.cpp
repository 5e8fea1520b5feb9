#include "launcher/plan/own_rules.hpp"

#include "launcher/plan/proxy_plan.hpp"

namespace srt::launcher {
namespace {

void conceal_channel(const Rule& rule, const Files& files, RuleResolver& rules) {
  const Resolved resolved = resolve(files, rule.path);
  if (resolved.exists() && !is_in_dev_or_proc(resolved.path)) rules.conceal(rule);
}

Result<> conceal_sentinel_key(const std::string& path, const Files& files, RuleResolver& rules) {
  const Resolved key = resolve(files, path);
  if (key.whole == path && is_within(path, "/dev/shm")) return {};  // The sandbox has its own.
  if (is_in_dev_or_proc(key.whole) || std::ranges::any_of(key.links, is_in_dev_or_proc, &Link::path))
    return fail("--sentinel-key: {} cannot be hidden, since it leads through /dev or /proc", path);
  rules.conceal({path, "--sentinel-key"});
  return {};
}

// The next launch runs these unconfined.
void protect_programs(const std::string& launcher, const Files& files, RuleResolver& rules) {
  const std::string origin = "one of srt's programs";
  rules.deny_write({launcher, origin}, IfAbsent::nothing);
  rules.deny_write({join(parent_of(launcher), "srt-ctl"), origin}, IfAbsent::nothing);
  const std::string alias = join(parent_of(launcher), "srt");
  const Resolved target = resolve(files, alias);
  // Every launch would otherwise pay for a watch on this link.
  if (target.path != launcher || rules.is_replaceable(target)) rules.deny_write({alias, origin}, IfAbsent::nothing);
  for (const std::string& path : proxy_candidates(launcher)) rules.deny_write({path, origin});
  // The npm package brings its libraries and scripts, and usually lies in the project.
  const std::string_view package = parent_of(parent_of(launcher));
  if (files.kind(join(package, "lib/srt-sandbox/srt.node")) == Kind::absent) return;
  const std::string links = join(parent_of(package), ".bin");
  for (const std::string& path : {std::string(package), join(links, "srt"), join(links, "srt-ctl")})
    rules.deny_write({path, origin}, IfAbsent::nothing);
}

std::optional<std::string> replaceable_own_file(const Caller& caller, const Files& files, const RuleResolver& rules) {
  std::vector<std::string> paths = caller.guarded_files;
  paths.insert(paths.end(), caller.profile_files.begin(), caller.profile_files.end());
  if (!caller.settings_files.empty()) paths.push_back(caller.settings_files.back());
  paths.insert(paths.end(), {caller.launcher_program, caller.proxy_program});
  for (const std::string& path : paths) {
    if (!path.empty() && rules.is_replaceable(resolve(files, path))) return path;
  }
  return std::nullopt;
}

}  // namespace

Result<> add_own_rules(const Caller& caller, const Files& files, RuleResolver& rules) {
  const Rule kernel_files{"/sys", "the kernel's files"};
  if (!rules.rules().has(kernel_files.path, Purpose::deny_read)) rules.allow_read(kernel_files);
  rules.deny_write(kernel_files, IfAbsent::nothing);
  for (const std::string& path : caller.settings_files) rules.deny_write({path, "a settings file"});
  for (const std::string& path : caller.profile_files) rules.deny_write({path, "a profile"});
  if (!caller.profile_directory.empty()) rules.deny_write({caller.profile_directory, "your profiles"});
  for (const std::string& path : caller.guarded_files) rules.deny_write({path, "--guard-file"});
  for (const std::string& path : caller.secret_files) rules.conceal({path, "--secret-file"});
  if (!caller.violations_file.empty())
    rules.deny_write({caller.violations_file, "--violations"}, IfAbsent::made_by_launcher);
  if (caller.violations_file_is_pipe) conceal_channel({caller.violations_file, "--violations"}, files, rules);
  if (!caller.control_file.empty()) conceal_channel({caller.control_file, "--control-fd"}, files, rules);
  if (!caller.launcher_program.empty()) protect_programs(caller.launcher_program, files, rules);
  // Root's files seem to be nobody's inside, and ssh refuses to run if it includes such a file. That is no secret, so
  // it gets no mirror.
  const Match ssh_includes{"/etc/ssh/ssh_config.d", Purpose::deny_read, "ssh would reject its owner"};
  if (!caller.is_root && files.kind(ssh_includes.path) == Kind::directory) rules.apply(ssh_includes);
  return caller.sentinel_key_file.empty() ? Result<>() : conceal_sentinel_key(caller.sentinel_key_file, files, rules);
}

Result<> check_nesting(Plan& plan, const FilesystemSettings& settings, const Caller& caller, const Files& files,
                       const RuleResolver& rules) {
  if (!plan.nested_user_namespaces) return {};
  const auto exposed = replaceable_own_file(caller, files, rules);
  if (exposed && confines_writes(settings)) {
    return fail(
        "allowNestedUserNamespaces would let the command replace {}, which later launches trust; "
        "move it out of the writable paths, narrow allowWrite, or turn the switch off",
        *exposed);
  }
  if (exposed || plan.files.needs_guards()) {
    plan.warnings.push_back(fmt::format(
        "allowNestedUserNamespaces lets a hostile command rename or replace what is guarded in a writable tree{}",
        exposed ? ", even " + *exposed : ""));
  }
  return {};
}

}  // namespace srt::launcher
