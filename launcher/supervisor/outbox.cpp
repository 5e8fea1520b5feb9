#include "launcher/supervisor/outbox.hpp"

#include <sys/socket.h>

#include <cerrno>
#include <utility>

namespace srt::launcher {

void Outbox::flush(int socket) {
  while (size() > 0) {
    const ssize_t count = send(socket, bytes_.data() + sent_, size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno == EAGAIN) break;
    sent_ += count < 0 ? size() : count;
  }
  if (sent_ >= size()) bytes_.erase(0, std::exchange(sent_, 0));
}

}  // namespace srt::launcher
