#include "launcher/linux/inherited.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include "launcher/linux/descriptors.hpp"

namespace srt::launcher {
namespace {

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
