#include "proxy/os/process.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <memory>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace srt {
namespace {

// Numbered as in proc(5).
std::optional<double> stat_field(std::size_t number, double unit) {
  const auto text = read_file("/proc/self/stat", 4 * kib);
  if (!text) return std::nullopt;
  const auto after_name = split(std::string_view(*text).substr(text->rfind(')') + 2), ' ');
  const auto value = number - 3 < after_name.size() ? parse_unsigned(after_name[number - 3]) : std::nullopt;
  return value ? std::optional(static_cast<double>(*value) * unit) : std::nullopt;
}

// By either version of control groups.
std::optional<std::size_t> cores_allowed_in(const std::string& group) {
  const auto text_of = [&](const char* file) { return read_file(group + '/' + file, kib).value_or(""); };
  const std::string both = text_of("cpu.max") + text_of("cpu.cfs_quota_us") + text_of("cpu.cfs_period_us");
  const std::size_t gap = std::min(both.size(), both.find_first_of(" \n"));
  const auto quota = parse_unsigned(both.substr(0, gap));
  const auto period = parse_unsigned(trimmed(std::string_view(both).substr(gap), " \n"));
  return quota > 0 && period > 0 ? std::optional((*quota + *period - 1) / *period) : std::nullopt;
}

}  // namespace

std::optional<double> virtual_bytes() { return stat_field(23, 1); }

std::optional<double> start_time() {
  const auto since_boot = stat_field(22, 1.0 / static_cast<double>(::sysconf(_SC_CLK_TCK)));
  timespec uptime{};  // uv_uptime() would open /proc/uptime, which our systemd unit hides.
  if (!since_boot || ::clock_gettime(CLOCK_BOOTTIME, &uptime) != 0) return std::nullopt;
  return static_cast<double>(std::time(nullptr) - uptime.tv_sec) + *since_boot;
}

std::optional<double> open_descriptors() {
  // Since Linux 6.2 the size is the count, which spares a long listing.
  if (struct stat info{}; ::stat("/proc/self/fd", &info) == 0 && info.st_size > 0) return info.st_size;
  std::error_code error;
  double count = -1;  // The listing has one of its own.
  for (std::filesystem::directory_iterator entry("/proc/self/fd", error); entry != end(entry); entry.increment(error))
    ++count;
  return error ? std::nullopt : std::optional(count);
}

std::optional<std::size_t> cpu_quota() {
  std::optional<std::size_t> least;
  const std::string groups = read_file("/proc/self/cgroup", 64 * kib).value_or("");
  for (std::string_view line : split(groups, '\n')) {
    take_until(line, ':');
    const std::string_view controllers = take_until(line, ':');
    if (!controllers.empty() && std::ranges::count(split(controllers, ','), "cpu") == 0) continue;
    // In a container the top of the tree is our own group, under whatever name.
    for (; true; line = line.substr(0, line.rfind('/'))) {
      const auto cores = cores_allowed_in(fmt::format("/sys/fs/cgroup/{}{}", controllers, line));
      if (cores && (!least || *cores < *least)) least = cores;
      if (!line.contains('/')) break;
    }
  }
  return least;
}

void release_free_memory() {
#if defined(__GLIBC__)
  ::malloc_trim(0);
#endif
}

void close_all_above(int fd) {
  if (::close_range(fd + 1, ~0U, 0) == 0) return;
  for (long other = ::sysconf(_SC_OPEN_MAX); other > fd; --other) ::close(static_cast<int>(other));
}

void close_all_on_exec() {
  if (::close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) != 0) uv_disable_stdio_inheritance();
}

Result<> forbid_core_dumps() {
  return ::prctl(PR_SET_DUMPABLE, 0) == 0 ? Result<>() : fail_errno("cannot forbid core dumps");
}

Result<> confine_this_process() {
  if (auto forbidden = forbid_core_dumps(); !forbidden) return forbidden;

  const std::unique_ptr<void, decltype(&seccomp_release)> filter(seccomp_init(SCMP_ACT_ALLOW), seccomp_release);
  // Another ABI numbers its calls differently, and would slip past every rule.
  int status = filter ? seccomp_attr_set(filter.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS) : -ENOMEM;
  for (const auto attribute : {SCMP_FLTATR_CTL_NNP, SCMP_FLTATR_CTL_TSYNC, SCMP_FLTATR_API_SYSRAWRC}) {
    if (status == 0) status = seccomp_attr_set(filter.get(), attribute, 1);
  }
  for (const int call : {SCMP_SYS(execve), SCMP_SYS(execveat), SCMP_SYS(ptrace), SCMP_SYS(process_vm_readv),
                         SCMP_SYS(process_vm_writev), SCMP_SYS(pidfd_getfd)}) {
    if (status == 0) status = seccomp_rule_add(filter.get(), SCMP_ACT_ERRNO(EPERM), call, 0);
  }
  if (status == 0) status = seccomp_load(filter.get());
  return status == 0 ? Result<>() : fail("cannot install the seccomp filter: {}", errno_text(-status));
}

}  // namespace srt
