#include <sys/stat.h>
#include <unistd.h>

#include "launcher/linux/process.hpp"
#include "launcher/linux/sandbox.hpp"
#include "launcher/linux/sandbox/seccomp.hpp"
#include "launcher/linux/sandbox/write_calls.hpp"
#include "launcher/options.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/report.hpp"

namespace srt::launcher {
namespace {

constexpr int not_executable = 126;
constexpr int not_found = 127;

// As a shell does it. execvp() would call a missing program forbidden if any directory on PATH is closed to us.
std::optional<std::string> find_program(const std::string& name, const Environment& environment) {
  struct stat status{};
  if (name.contains('/')) {
    return stat(name.c_str(), &status) == 0 || errno == EACCES ? std::optional(name) : std::nullopt;
  }
  std::optional<std::string> unusable;
  for (const auto directory : split(find_variable(environment, "PATH").value_or("/usr/local/bin:/usr/bin:/bin"), ':')) {
    std::string path = fmt::format("{}/{}", directory.empty() ? "." : directory, name);
    if (stat(path.c_str(), &status) != 0 || S_ISDIR(status.st_mode)) continue;
    if (access(path.c_str(), X_OK) == 0) return path;
    if (!unusable) unusable = std::move(path);
  }
  return unusable;
}

int execute(const std::vector<std::string>& words, const Environment& environment) {
  const std::string& name = words.front();
  const auto program = find_program(name, environment);
  if (!program && words.size() == 1 && name.find_first_of(" \t\n") != std::string::npos) {
    return execute({"bash", "-c", name}, environment);
  }
  if (!program) {
    report(fmt::format("{}: command not found; {}", name, remedy_for_command(name)));
    return not_found;
  }
  execvpe(program->c_str(), c_strings(words).data(), c_strings(environment).data());
  const int error = errno;
  report(fmt::format("{}: {}", name, errno_text(error)));
  return error == ENOENT ? not_found : not_executable;
}

}  // namespace

int run_command(const Sandbox& sandbox, bool has_transparent_network) {
  const Plan& plan = sandbox.plan;
  if (auto applied = apply_landlock(plan, sandbox.landlock); !applied) return give_up(applied.error());
  const SyscallExceptions allowed{.unix_sockets = plan.any_unix_socket || sandbox.landlock.unix_sockets,
                                  .namespaces = plan.nested_user_namespaces,
                                  .signal_own_group = sandbox.landlock.signals || !sandbox.shares_process_group};
  if (auto applied = apply_seccomp(allowed); !applied) return give_up(applied.error());
  if (sandbox.write_watch >= 0) {
    if (auto watched = submit_to_write_watch(Fd(sandbox.write_watch)); !watched) {
      report_warning(fmt::format("refused writes will not be reported: {}", watched.error().message));
    }
  }
  sigprocmask(SIG_SETMASK, &sandbox.callers_signal_mask, nullptr);
  if (has_transparent_network || !plan.network.relay_search_path) return execute(sandbox.command, plan.environment);
  Environment environment = plan.environment;
  set_variable(environment, "PATH", *plan.network.relay_search_path);
  return execute(sandbox.command, environment);
}

}  // namespace srt::launcher
