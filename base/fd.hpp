#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.hpp"

namespace srt {

// An owned file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    reset(other.release());
    return *this;
  }
  ~Fd() { reset(); }

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }
  void reset(int fd = -1);  // Leaves errno as it is.

 private:
  int fd_ = -1;
};

// These block. Their errors name the cause alone; the caller knows what was being read or written.
[[nodiscard]] Result<std::string> read_all(int fd, std::size_t limit);
[[nodiscard]] Result<std::string> read_file(const std::string& path, std::size_t limit);
[[nodiscard]] Result<std::string> read_regular_file(const std::string& path,
                                                    std::size_t limit);  // Never waits on a FIFO.
[[nodiscard]] Result<> write_all(int fd, std::string_view bytes);

[[nodiscard]] Result<> set_nonblocking(int fd);

inline constexpr std::size_t max_passed_fds = 16;

// Sends `bytes` on a blocking Unix socket, with `fds` attached to the first of them.
[[nodiscard]] Result<> send_with_fds(int socket, std::string_view bytes, std::span<const int> fds);

// One recvmsg() that appends passed descriptors to `fds`. Returns what it returns, and sets errno likewise.
[[nodiscard]] long receive_with_fds(int socket, std::span<char> buffer, std::vector<Fd>& fds);

}  // namespace srt
