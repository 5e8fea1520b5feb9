#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/frame.hpp"
#include "proxy/io/descriptor.hpp"

namespace srt {

// Frames over a Unix stream socket. What is sent leaves in the background.
class FrameChannel {
 public:
  using Frame = std::optional<std::string_view>;  // Valid until the next is received; nothing at the end.
  // Takes the descriptors that came with some bytes. A failure ends the channel.
  using Receiver = std::function<Result<>(std::vector<Fd>)>;

  FrameChannel(Loop& loop, Fd socket, std::size_t max_frame, Receiver receive_descriptors = nullptr);

  Task<Result<Frame>> receive();
  void send(std::string_view frames);
  [[nodiscard]] std::size_t backlog() const { return output_.size(); }
  // Finishes when all has been sent, or cannot be.
  Task<> drain();

  void shut_down();                                         // Both sides then meet its end.
  [[nodiscard]] Fd release() { return socket_.release(); }  // Just before it is destroyed.

 private:
  void send_available();
  Task<> keep_sending();

  Loop& loop_;
  Descriptor socket_;
  FrameReader frames_;
  Receiver receive_descriptors_;
  ByteQueue output_;
  Job<> sender_;
};

}  // namespace srt
