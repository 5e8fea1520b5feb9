#pragma once

#include <string>
#include <string_view>

namespace srt::launcher {

// Bytes on their way into a socket.
class Outbox {
 public:
  void add(std::string_view bytes) { bytes_ += bytes; }
  // Sends what the socket takes at once. If its peer has gone, drops the rest.
  void flush(int socket);
  [[nodiscard]] std::size_t size() const { return bytes_.size() - sent_; }

 private:
  std::string bytes_;
  std::size_t sent_ = 0;
};

}  // namespace srt::launcher
