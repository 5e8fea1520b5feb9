#include "launcher/doctor/advice.hpp"

#include "base/text.hpp"

namespace srt::launcher {
namespace {

constexpr std::pair<std::uint64_t, std::uint64_t> oldest_kernel{5, 12};

bool is_too_old(std::string_view release) {
  const auto major = parse_unsigned(take_until(release, '.'));
  const auto minor = parse_unsigned(release.substr(0, release.find_first_not_of("0123456789")));
  return major && minor && std::pair(*major, *minor) < oldest_kernel;
}

std::string because(std::string_view cause, std::string_view cure) {
  return fmt::format("cause: {}\ncure: {}\n", cause, cure);
}

std::string old_kernel(const Restrictions& host) {
  return because(fmt::format("Linux {} is too old", host.kernel_release),
                 fmt::format("run Linux {}.{} or later", oldest_kernel.first, oldest_kernel.second));
}

std::string seccomp_profile() {
  return because("a seccomp filter, such as a container's profile, refuses a system call",
                 "allow clone with namespace flags, the mount calls and pivot_root; "
                 "in Docker, pass --security-opt seccomp=unconfined --security-opt apparmor=unconfined");
}

std::string covered_proc() {
  return because("parts of /proc are masked, as in a container, so the kernel refuses a new one",
                 "set enableWeakerNestedSandbox, or in Docker pass --security-opt systempaths=unconfined");
}

std::string namespace_limits(const Restrictions& host) {
  std::string advice;
  for (const std::string& name : host.zero_limits) {
    advice += because(fmt::format("the sysctl {} is 0", name), fmt::format("sudo sysctl -w {}=15000", name));
  }
  if (!advice.empty()) return advice;
  return because("there are too many namespaces, or they are nested too deeply",
                 "raise the user.max_*_namespaces sysctls, outside the container if this is one");
}

std::string refusal(const Restrictions& host) {
  std::string advice;
  if (host.user_namespaces_need_root) {
    advice += because("the sysctl kernel.unprivileged_userns_clone is 0",
                      "sudo sysctl -w kernel.unprivileged_userns_clone=1");
  }
  if (host.apparmor_restricts) {
    advice += because("AppArmor restricts user namespaces, as on Ubuntu 24.04 and later",
                      fmt::format("put `abi <abi/4.0>, profile srt-launch \"{}\" flags=(unconfined) {{ userns, }}` in "
                                  "/etc/apparmor.d/srt-launch and reload AppArmor; or, for all programs, "
                                  "sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0",
                                  host.program));
  }
  if (host.has_seccomp_filter) advice += seccomp_profile();
  if (!advice.empty()) return advice;
  return because("a chroot, a security module or an enclosing sandbox forbids it",
                 "run outside it, or look for the denial in the kernel's log");
}

}  // namespace

std::string advice_on(const Failure& failure, const Restrictions& host) {
  const Stage stage = failure.stage;
  const auto is = [&](int code) { return failure.error.code == code; };
  if (is_too_old(host.kernel_release)) return old_kernel(host);
  if (stage == Stage::other && !is(ENOSYS)) return "";
  if (is(ENOSPC) && stage == Stage::namespaces) return namespace_limits(host);
  if (is(ENOSPC) && stage == Stage::mounts) {
    return because("there are too many denied paths", "deny whole directories, or raise fs.mount-max");
  }
  if (is(EPERM) && stage == Stage::proc) return covered_proc();
  if (is(EPERM) || is(EACCES)) return refusal(host);
  if (is(ENOSYS) && host.has_seccomp_filter) return seccomp_profile();
  if (is(ENOSYS) || (is(EINVAL) && (stage == Stage::namespaces || stage == Stage::confinement))) {
    return because("the kernel lacks this feature, as do WSL 1 and some emulators",
                   "run a Linux kernel built with all namespaces and seccomp filters");
  }
  return "";
}

}  // namespace srt::launcher
