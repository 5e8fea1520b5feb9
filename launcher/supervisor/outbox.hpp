#pragma once

#include "base/byte_queue.hpp"

namespace srt::launcher {

// Bytes on their way into a socket.
class Outbox {
 public:
  void add(std::string_view bytes) { queue_.push(bytes); }
  // Sends what the socket takes at once. If its peer has gone, drops the rest.
  void flush(int socket);
  [[nodiscard]] std::size_t size() const { return queue_.size(); }

 private:
  ByteQueue queue_;
};

}  // namespace srt::launcher
