#include "launcher/linux/caller.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstring>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "launcher/linux/descriptors.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/plan/proxy_plan.hpp"
#include "launcher/report.hpp"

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

std::expected<std::string, ReadFailure> read_secret(const std::string& path, std::size_t limit) {
  const Fd place = open_without_links(AT_FDCWD, path, O_PATH);  // Opening a device or a FIFO has effects.
  if (place && !S_ISREG(status_of(place).st_mode)) return std::unexpected(ReadFailure::not_regular);
  const Fd file = open_without_links(AT_FDCWD, path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
  if (!file) return std::unexpected(ReadFailure::unreadable);
  auto content = read_all(file.get(), limit);
  if (content) return std::move(*content);
  const bool is_too_large = std::cmp_greater(status_of(file).st_size, limit);
  return std::unexpected(is_too_large ? ReadFailure::too_large : ReadFailure::unreadable);
}

void fill_randomly(std::span<std::uint8_t> bytes) {
  while (!bytes.empty()) {
    const ssize_t size = getrandom(bytes.data(), bytes.size(), 0);
    if (size < 0 && errno != EINTR) _exit(give_up(fail_errno("cannot get random bytes").error()));
    if (size > 0) bytes = bytes.subspan(size);
  }
}

// Any other socket can be given a new peer, which it would look for in the host's network.
bool is_connected_unix_stream(int fd) {
  int type = 0;
  socklen_t type_size = sizeof type;
  sockaddr_storage peer{};
  socklen_t peer_size = sizeof peer;
  return getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &type_size) == 0 && type == SOCK_STREAM &&
         getpeername(fd, reinterpret_cast<sockaddr*>(&peer), &peer_size) == 0 && peer.ss_family == AF_UNIX;
}

Result<> check_stream_kind(int fd, mode_t mode) {
  if (S_ISDIR(mode)) return fail("descriptor {} is a directory, which would lead out of the sandbox", fd);
  if (S_ISSOCK(mode) && !is_connected_unix_stream(fd)) {
    constexpr std::string_view cure = "use a pipe or a connected Unix stream socket";
    return fail("descriptor {} is a socket that could lead out of the sandbox; {}", fd, cure);
  }
  const bool is_known = S_ISREG(mode) || S_ISFIFO(mode) || S_ISCHR(mode) || S_ISBLK(mode) || S_ISSOCK(mode);
  if (is_known && (fcntl(fd, F_GETFL) & O_PATH) == 0) return {};
  return fail("descriptor {} is not an open file, pipe, device or socket", fd);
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
  if (utsname system{}; uname(&system) == 0) caller.machine_name = system.nodename;
  return caller;
}

Result<> prepare_for_secrets(const CredentialSettings& credentials) {
  if (credentials.env_vars.empty() && credentials.files.empty()) return {};
  if (prctl(PR_SET_DUMPABLE, 0) != 0) return fail_errno("cannot keep secrets out of core dumps");
  for (char** variable = environ; *variable != nullptr; ++variable) {
    std::string_view value = *variable;
    const std::string_view name = take_until(value, '=');
    if (value.empty() || std::ranges::count(credentials.env_vars, name, &CredentialEntry::name) == 0) continue;
    explicit_bzero(*variable + name.size() + 1, value.size());
  }
  return {};
}

SecretSource host_secret_source() { return {read_secret, fill_randomly}; }

Result<std::string> own_program() {
  auto path = read_link("/proc/self/exe");
  if (!path) return fail_errno("cannot read /proc/self/exe");
  return std::move(*path);
}

std::string find_proxy(const std::string& launcher_program) {
  for (const std::string& path : proxy_candidates(launcher_program)) {
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return "";
}

Result<> check_standard_streams() {
  for (const int fd : standard_streams) {
    struct stat status{};
    if (fstat(fd, &status) != 0) {
      if (open("/dev/null", O_RDWR) != fd) return fail_errno("cannot open /dev/null");
    } else if (auto checked = check_stream_kind(fd, status.st_mode); !checked) {
      return checked;
    }
  }
  return {};
}

std::string path_of_descriptor(int fd) {
  const std::string path = read_link(link_to(fd)).value_or("");
  return path.starts_with('/') ? path : "";
}

bool is_pipe(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISFIFO(status.st_mode);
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
