#include "launcher/doctor/doctor.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>

#include "base/units.hpp"
#include "launcher/doctor/advice.hpp"
#include "launcher/linux/availability.hpp"
#include "launcher/linux/caller.hpp"
#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/landlock.hpp"
#include "launcher/linux/messages.hpp"
#include "launcher/linux/privileges.hpp"
#include "launcher/linux/process.hpp"
#include "launcher/linux/report.hpp"
#include "launcher/linux/sandbox/network.hpp"
#include "launcher/linux/sandbox/refusals.hpp"
#include "launcher/linux/view/mount.hpp"

namespace srt::launcher {
namespace {

std::string kernel_value(const std::string& path) {
  return std::string(trimmed(read_file(path, 4 * kib).value_or(""), "\n"));
}

Restrictions observe_restrictions() {
  utsname system{};
  uname(&system);
  const std::string profile = kernel_value("/proc/self/attr/apparmor/current");
  const bool lacks_profile = profile.empty() || profile == "unconfined" || profile.starts_with("unprivileged_userns");
  Restrictions host{.kernel_release = system.release,
                    .user_namespaces_need_root = kernel_value("/proc/sys/kernel/unprivileged_userns_clone") == "0",
                    .apparmor_restricts =
                        lacks_profile && kernel_value("/proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1",
                    .has_seccomp_filter = prctl(PR_GET_SECCOMP) > 0,
                    .program = own_program().value_or("/usr/bin/srt-launch")};
  for (const char* kind : {"user", "mnt", "pid", "ipc", "net"}) {
    const std::string name = fmt::format("max_{}_namespaces", kind);
    if (kernel_value("/proc/sys/user/" + name) == "0") host.zero_limits.push_back("user." + name);
  }
  return host;
}

Result<> try_nothing_more() { return {}; }

Result<> try_mounts() {
  if (mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) != 0) return fail_errno("cannot make mounts private");
  const Fd host = open_without_links(AT_FDCWD, "/", O_PATH);
  const Fd root = copy_tree(host, MOUNT_ATTR_RDONLY);
  if (!attach(root, host)) return fail_errno("cannot mount a read-only copy of /");
  for (const char* type : {"tmpfs", "devpts"}) {
    if (!new_filesystem(type, 0)) return fail_errno("cannot mount a {}", type);
  }
  if (fchdir(root.get()) != 0 || syscall(SYS_pivot_root, ".", ".") != 0) {
    return fail_errno("cannot change to the sandbox's root");
  }
  return {};
}

Result<> try_proc() {
  if (new_filesystem("proc", MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV | MOUNT_ATTR_NOEXEC)) return {};
  return fail_errno("cannot mount a new /proc");
}

Result<> try_network() {
  SandboxNetwork network;
  auto sockets = network.open({});
  return sockets ? network.enter() : failure_of(sockets);
}

Result<> try_transparency() {
  SandboxNetwork network;
  auto sockets = network.open({.transparency = NetworkPlan::Transparency::if_possible});
  if (!sockets) return failure_of(sockets);
  if (!network.is_transparent()) return fail("{}", network.obstacle());
  return {};
}

Result<> try_filter() {
  auto filter = compile_filter(refusals({}));
  if (!filter) return failure_of(filter);
  if (!drop_privileges() || !apply_filter(*filter)) return fail_errno("cannot install the seccomp filter");
  return {};
}

struct Trial {
  std::string_view feature;
  int namespaces;  // Besides the user namespace.
  Result<> (*attempt)();
  Stage stage = Stage::namespaces;
};

constexpr Trial user_namespaces{"user namespaces", 0, try_nothing_more};
constexpr std::array further_trials{Trial{"PID and IPC namespaces", CLONE_NEWPID | CLONE_NEWIPC, try_nothing_more},
                                    Trial{"mounts", CLONE_NEWNS, try_mounts, Stage::mounts},
                                    Trial{"a private /proc", CLONE_NEWNS | CLONE_NEWPID, try_proc, Stage::proc},
                                    Trial{"a private network", 0, try_network},
                                    Trial{"seccomp filters", 0, try_filter, Stage::confinement}};

// In a process of its own, which says what went wrong.
OrFailure<> conduct(const Trial& trial) {
  const uid_t user = geteuid();
  const gid_t group = getegid();
  auto ends = during(Stage::other, Channel::pair());
  if (!ends) return failure_of(ends);
  auto child = Child::fork(CLONE_NEWUSER | trial.namespaces);
  if (!child) return during(Stage::namespaces, fail_because("cannot create namespaces", child.error()));
  if (!*child) {
    OrFailure<> outcome = during(Stage::namespaces, keep_identity(user, group));
    if (outcome) outcome = during(trial.stage, trial.attempt());
    if (!outcome) ends->second.send(outcome.error());
    _exit(0);
  }
  ends->second.close();
  const auto complaint = ends->first.receive(Channel::Wait::yes);
  if (const int status = (*child)->wait(); WIFSIGNALED(status)) {
    return during(trial.stage, fail("killed by signal {}, as by a seccomp filter", WTERMSIG(status)));
  }
  return complaint ? std::unexpected(complaint->failure()) : OrFailure<>();
}

class Findings {
 public:
  void require(std::string_view feature, const OrFailure<>& outcome) {
    if (outcome) return add("ok", feature);
    has_failure_ = true;
    add("FAILED", fmt::format("{}: {}", feature, outcome.error().error.message));
    const std::string advice = diagnose(outcome.error());
    for (const std::string_view line : split(advice, '\n')) {
      if (!line.empty()) add("", line);
    }
  }

  void prefer(std::string_view feature, bool is_present, std::string_view otherwise) {
    add(is_present ? "ok" : "missing", is_present ? std::string(feature) : fmt::format("{}: {}", feature, otherwise));
  }

  [[nodiscard]] bool has_failure() const { return has_failure_; }
  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  void add(std::string_view verdict, std::string_view line) { text_ += fmt::format("{:<8} {}\n", verdict, line); }

  std::string text_;
  bool has_failure_ = false;
};

void examine_transparency(Findings& findings) {
  const Trial trial{"transparent networking", 0, try_transparency};
  const OrFailure<> outcome = conduct(trial);
  findings.prefer(trial.feature, outcome.has_value(),
                  outcome ? "" : "only the proxy variables lead out: " + outcome.error().error.message);
}

void examine_landlock(Findings& findings) {
  const LandlockFeatures kernel = landlock_features();
  findings.prefer("Landlock for files", kernel.files,
                  "the mounts alone guard them; it needs Linux 5.19, and landlock in the lsm= boot option");
  findings.prefer("Landlock for signals", kernel.signals, "kill 0 fails under a terminal; it needs Linux 6.12");
  findings.prefer("Landlock for Unix sockets", kernel.unix_sockets,
                  "only socket pairs work, and allowUnixSockets has no effect; it needs Landlock ABI 9");
}

Result<> look_for_proxy() {
  auto launcher = own_program();
  if (!launcher) return failure_of(launcher);
  if (find_proxy(*launcher).empty()) return fail("install it beside {}, or no host can be reached", *launcher);
  return {};
}

}  // namespace

Result<int> run_doctor() {
  std::signal(SIGCHLD, SIG_DFL);  // Were it ignored, exit statuses would be thrown away.
  Findings findings;
  findings.require(user_namespaces.feature, conduct(user_namespaces));
  if (!findings.has_failure()) {
    for (const Trial& trial : further_trials) findings.require(trial.feature, conduct(trial));
    examine_transparency(findings);
  }
  findings.require("srt-proxy", during(Stage::other, look_for_proxy()));
  examine_landlock(findings);
  const std::string obstacle = obstacle_to_broker();
  findings.prefer("the write broker", obstacle.empty(),
                  fmt::format("mounts alone hold the write rules, since {}", obstacle));
  if (auto written = write_all(STDOUT_FILENO, findings.text()); !written) return failure_of(written);
  return findings.has_failure() ? launch_failed : 0;
}

std::string diagnose(const Failure& failure) { return advice_on(failure, observe_restrictions()); }

}  // namespace srt::launcher
