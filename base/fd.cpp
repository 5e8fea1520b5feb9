#include "base/fd.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "base/units.hpp"

namespace srt {
namespace {

// All that Linux lets one message carry. It would close any excess on our thread, and a peer can make that wait.
constexpr std::size_t max_received_fds = 253;

struct ControlBuffer {
  alignas(cmsghdr) std::array<char, CMSG_SPACE(max_received_fds * sizeof(int))> bytes{};
};

std::unexpected<Error> last_error() { return fail("{}", errno_text(errno)); }

}  // namespace

void Fd::reset(int fd) {
  const int saved = errno;
  if (fd_ >= 0) ::close(fd_);
  fd_ = fd;
  errno = saved;
}

Result<std::string> read_all(int fd, std::size_t limit) {
  std::string content;
  std::array<char, 16 * kib> buffer;
  while (true) {
    const auto count = ::read(fd, buffer.data(), buffer.size());
    if (count == 0) return content;
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return last_error();
    if (content.size() + count > limit) return fail("larger than the limit of {} bytes", limit);
    content.append(buffer.data(), count);
  }
}

Result<std::string> read_file(const std::string& path, std::size_t limit) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!file) return last_error();
  return read_all(file.get(), limit);
}

Result<std::string> read_regular_file(const std::string& path, std::size_t limit) {
  const Fd file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  struct stat info{};
  if (!file || ::fstat(file.get(), &info) != 0) return last_error();
  if (!S_ISREG(info.st_mode)) return fail("not a regular file");
  return read_all(file.get(), limit);
}

Result<> write_all(int fd, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto count = ::write(fd, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return last_error();
    bytes.remove_prefix(count);
  }
  return {};
}

Result<> set_nonblocking(int fd) {
  const int flags = ::fcntl(fd, F_GETFL);
  if (flags < 0 || ::fcntl(fd, F_SETFL, flags | O_NONBLOCK) < 0) return last_error();
  return {};
}

Result<> send_with_fds(int socket, std::string_view bytes, std::span<const int> fds) {
  if (fds.size() > max_passed_fds) return fail("more than {} descriptors in one message", max_passed_fds);
  if (bytes.empty() && !fds.empty()) return fail("descriptors need at least one byte to travel with");
  while (!bytes.empty()) {
    iovec data{const_cast<char*>(bytes.data()), bytes.size()};
    msghdr message{.msg_iov = &data, .msg_iovlen = 1};
    ControlBuffer control;
    if (!fds.empty()) {
      message.msg_control = control.bytes.data();
      message.msg_controllen = CMSG_SPACE(fds.size_bytes());
      cmsghdr* header = CMSG_FIRSTHDR(&message);
      header->cmsg_len = CMSG_LEN(fds.size_bytes());
      header->cmsg_level = SOL_SOCKET;
      header->cmsg_type = SCM_RIGHTS;
      std::memcpy(CMSG_DATA(header), fds.data(), fds.size_bytes());
    }
    const auto count = ::sendmsg(socket, &message, MSG_NOSIGNAL);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return last_error();
    bytes.remove_prefix(count);
    fds = {};
  }
  return {};
}

long receive_with_fds(int socket, std::span<char> buffer, std::vector<Fd>& fds) {
  iovec data{buffer.data(), buffer.size()};
  ControlBuffer control;
  msghdr message{
      .msg_iov = &data, .msg_iovlen = 1, .msg_control = control.bytes.data(), .msg_controllen = control.bytes.size()};
  const auto count = ::recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
  if (count < 0) return count;
  for (cmsghdr* header = CMSG_FIRSTHDR(&message); header != nullptr; header = CMSG_NXTHDR(&message, header)) {
    if (header->cmsg_level != SOL_SOCKET || header->cmsg_type != SCM_RIGHTS) continue;
    for (std::size_t at = 0; CMSG_LEN(at + sizeof(int)) <= header->cmsg_len; at += sizeof(int)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(header) + at, sizeof fd);
      fds.emplace_back(fd);
    }
  }
  if ((message.msg_flags & MSG_CTRUNC) == 0) return count;
  errno = EMSGSIZE;
  return -1;
}

}  // namespace srt
