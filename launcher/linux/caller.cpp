#include "launcher/linux/caller.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "launcher/linux/host_files.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/plan/path.hpp"

namespace srt::launcher {
namespace {

// A static program cannot use getpwuid(), which loads libraries.
std::string home_in_password_file() {
  const std::string users = read_file("/etc/passwd", 16 * mib).value_or("");
  for (const std::string_view line : split(users, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() > 5 && parse_unsigned(fields[2]) == geteuid()) return std::string(fields[5]);
  }
  return "";
}

std::string home_directory(const Environment& environment) {
  std::string home(find_variable(environment, "HOME").value_or(""));
  if (home.empty()) home = home_in_password_file();
  return home.starts_with('/') ? home : "";
}

}  // namespace

Result<Caller> observe_caller() {
  std::array<char, PATH_MAX> directory;
  if (getcwd(directory.data(), directory.size()) == nullptr) return fail_errno("cannot find the working directory");
  auto launcher = own_program();
  if (!launcher) return failure_of(launcher);

  Caller caller{.directory = directory.data(),
                .is_root = geteuid() == 0,
                .launcher_program = *launcher,
                .proxy_program = find_proxy(*launcher)};
  for (char** variable = environ; *variable != nullptr; ++variable) caller.environment.emplace_back(*variable);
  caller.home = home_directory(caller.environment);
  return caller;
}

Result<std::string> own_program() {
  auto path = HostFiles().link_target("/proc/self/exe");
  if (!path) return fail_errno("cannot read /proc/self/exe");
  return std::move(*path);
}

std::string find_proxy(const std::string& launcher_program) {
  const std::string_view directory = parent_of(launcher_program);
  for (const std::string& path : {join(directory, "srt-proxy"), join(parent_of(directory), "proxy/srt-proxy")}) {
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return "";
}

Result<> check_standard_streams() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    struct stat status{};
    if (fstat(fd, &status) != 0 && open("/dev/null", O_RDWR) != fd) return fail_errno("cannot open /dev/null");
    if (S_ISDIR(status.st_mode)) return fail("descriptor {} is a directory, which would lead out of the sandbox", fd);
  }
  return {};
}

Result<> check_control_descriptor(int fd) {
  const int flags = fcntl(fd, F_GETFL);
  if (flags < 0) return fail("--control-fd {} is not open", fd);
  if ((flags & O_ACCMODE) == O_WRONLY || (flags & O_PATH) != 0) {
    return fail("--control-fd {} is not open for reading", fd);
  }
  return {};
}

}  // namespace srt::launcher
