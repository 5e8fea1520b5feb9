#include "launcher/linux/sandbox/command.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "launcher/linux/broker/calls.hpp"
#include "launcher/linux/privileges.hpp"
#include "launcher/linux/process.hpp"
#include "launcher/linux/report.hpp"
#include "launcher/linux/sandbox/refusals.hpp"
#include "launcher/plan/environment.hpp"

namespace srt::launcher {
namespace {

constexpr int not_executable = 126;
constexpr int not_found = 127;

// As a shell does it. execvp() would call a missing program forbidden if any directory on PATH is closed to us.
std::optional<std::string> look_up(const std::string& name, const Environment& environment) {
  struct stat status{};
  if (name.contains('/')) {
    return stat(name.c_str(), &status) == 0 || errno == EACCES ? std::optional(name) : std::nullopt;
  }
  std::optional<std::string> unusable;
  for (const auto directory : split(find_variable(environment, "PATH").value_or("/usr/local/bin:/usr/bin:/bin"), ':')) {
    std::string path = fmt::format("{}/{}", directory.empty() ? "." : directory, name);
    if (stat(path.c_str(), &status) != 0 || S_ISDIR(status.st_mode)) continue;
    if (faccessat(AT_FDCWD, path.c_str(), X_OK, AT_EACCESS) == 0) return path;
    if (!unusable) unusable = std::move(path);
  }
  return unusable;
}

// It is often a slip among the options.
std::string remedy_for_command(std::string_view name) {
  for (const std::string_view action : {"doctor", "help", "version"}) {
    if (name == action) return fmt::format("did you mean --{}?", action);
  }
  if (name.ends_with(".json") || name.ends_with(".yaml") || name.ends_with(".yml")) {
    return "a settings file goes after --settings";
  }
  if (name.contains('=')) return "to set a variable, put env before it";
  return "check PATH, and that no option lacks its value or has two; for a shell's syntax, use -c";
}

}  // namespace

OrFailure<Command::Started> Command::start() {
  words_ = sandbox_.command;
  environment_ = sandbox_.plan.environment;
  if (!first_on_path_.empty()) {
    const std::string_view rest = find_variable(environment_, "PATH").value_or("");
    set_variable(environment_, "PATH", fmt::format("{}:{}", first_on_path_, rest));
  }
  if (auto prepared = during(Stage::confinement, prepare_confinement()); !prepared) return failure_of(prepared);
  if (!find_program()) {
    report(fmt::format("{}: command not found; {}", words_.front(), remedy_for_command(words_.front())));
    return Started{.status = not_found};
  }
  const std::vector<char*> words = c_strings(words_);
  const std::vector<char*> environment = c_strings(environment_);

  const pid_t id = vfork();  // NOLINT(bugprone-unsafe-functions,clang-analyzer-security.insecureAPI.vfork)
  if (id == 0) execute(words.data(), environment.data());  // NOLINT(clang-analyzer-unix.Vfork)
  if (id < 0) return during(Stage::other, fail_errno("cannot start the command"));
  if (error_ == 0) return Started{id};
  waitpid(id, nullptr, 0);
  errno = error_;
  if (failed_step_ != nullptr) return during(Stage::confinement, fail_errno("cannot {}", failed_step_));
  report(fmt::format("{}: {}", words_.front(), errno_text(error_)));
  return Started{.status = error_ == ENOENT ? not_found : not_executable};
}

bool Command::find_program() {
  const LoweredCapabilities as_the_command;
  auto program = look_up(words_.front(), environment_);
  if (!program && words_.size() == 1 && words_.front().find_first_of(" \t\n") != std::string::npos) {
    words_.insert(words_.begin(), {"bash", "-c"});
    program = look_up(words_.front(), environment_);
  }
  program_ = program.value_or("");
  return program.has_value();
}

Result<> Command::prepare_filter() {
  const Plan& plan = sandbox_.plan;
  const SyscallExceptions allowed{.unix_sockets = plan.any_unix_socket || sandbox_.landlock.unix_sockets,
                                  .namespaces = plan.nested_user_namespaces,
                                  .signal_own_group = sandbox_.landlock.signals || !sandbox_.shares_process_group,
                                  .bypass_broker = !plan.files.is_brokered};
  std::vector<CallRule> rules = refusals(allowed);
  const Notifications wanted{.binds = allowed.unix_sockets, .is_brokered = plan.files.is_brokered};
  if (broker_) std::ranges::copy(notifications(wanted), std::back_inserter(rules));
  auto filter = compile_filter(std::move(rules));
  if (!filter) return failure_of(filter);
  filter_ = std::move(*filter);
  return {};
}

Result<> Command::prepare_confinement() {
  auto ruleset = make_landlock_ruleset(sandbox_.plan, sandbox_.landlock);
  if (!ruleset) return failure_of(ruleset);
  ruleset_ = std::move(*ruleset);
  if (!broker_) return {};
  mount_namespace_.reset(open("/proc/self/ns/mnt", O_RDONLY | O_CLOEXEC));
  if (!mount_namespace_) return fail_errno("cannot open the sandbox's mount namespace");
  return {};
}

// Returns the step that failed, if one did. Init keeps its capabilities, to hide what the host makes later. They are
// out of the command's reach: nobody inside can stop or kill PID 1, or trace a process that is not dumpable and holds
// more than they do.
const char* Command::confine() noexcept {
  if (close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) != 0) return "close init's descriptors";
  if (!drop_privileges()) return "drop privileges";
  if (!apply_landlock(ruleset_)) return "apply Landlock";
  if (broker_) {
    const int listener = apply_filter_with_listener(filter_);
    if (listener < 0) return "install the broker's seccomp filter";
    if (!broker_.send(Message::Type::listener, 0, {}, std::array{listener, mount_namespace_.get()}))
      return "reach the broker";
  } else if (!apply_filter(filter_)) {
    return "install the seccomp filter";
  }
  setrlimit(RLIMIT_NOFILE, &descriptors_);
  sigprocmask(SIG_SETMASK, &sandbox_.callers_signal_mask, nullptr);
  return nullptr;
}

void Command::execute(char* const* words, char* const* environment) noexcept {
  failed_step_ = confine();
  if (failed_step_ == nullptr) execvpe(program_.c_str(), words, environment);
  error_ = errno;
  _exit(launch_failed);
}

}  // namespace srt::launcher
