#include "launcher/supervisor/frame_link.hpp"

#include <sys/socket.h>

#include <array>

namespace srt::launcher {

pollfd FrameLink::interest() const {
  return {channel_.get(), static_cast<short>(backlog() > 0 ? POLLIN | POLLOUT : POLLIN)};
}

void FrameLink::write(std::string_view bytes) {
  outgoing_.add(bytes);
  flush();
}

void FrameLink::end_stream() { shutdown(channel_.get(), SHUT_WR); }

void FrameLink::receive() {
  std::array<char, 16 * kib> buffer;  // The compiler touches each page of it, and a page fault is slow.
  const ssize_t size = recv(channel_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (size > 0) incoming_.feed({buffer.data(), static_cast<std::size_t>(size)});
  if (size == 0 || (size < 0 && errno != EAGAIN)) channel_.reset();
}

}  // namespace srt::launcher
