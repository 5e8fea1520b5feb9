#include "launcher/supervisor/outbox.hpp"

#include <sys/socket.h>

#include <cerrno>

namespace srt::launcher {

void Outbox::flush(int socket) {
  while (size() > 0) {
    const ssize_t count = send(socket, queue_.bytes().data(), size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno == EAGAIN) break;
    queue_.pop(count < 0 ? size() : count);
  }
}

}  // namespace srt::launcher
