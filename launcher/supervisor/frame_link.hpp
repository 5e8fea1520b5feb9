#pragma once

#include <poll.h>

#include "base/fd.hpp"
#include "base/frame.hpp"
#include "control/launcher_messages.hpp"
#include "launcher/supervisor/outbox.hpp"

namespace srt::launcher {

// Our end of a channel of frames. Nothing here waits for the other end.
class FrameLink {
 public:
  FrameLink() = default;
  explicit FrameLink(Fd channel) : channel_(std::move(channel)) {}

  [[nodiscard]] bool is_open() const { return static_cast<bool>(channel_); }
  [[nodiscard]] int fd() const { return channel_.get(); }
  [[nodiscard]] pollfd interest() const;

  void write(std::string_view bytes);
  void flush() { outgoing_.flush(channel_.get()); }
  [[nodiscard]] std::size_t backlog() const { return outgoing_.size(); }
  void end_stream();

  // Takes in what has come, and closes the link if that is the end.
  void receive();
  [[nodiscard]] Result<std::optional<std::string_view>> next_frame() { return incoming_.next(); }

 protected:
  void open_on(Fd channel) { channel_ = std::move(channel); }

 private:
  Fd channel_;
  Outbox outgoing_;
  FrameReader incoming_{control::max_frame_size};
};

}  // namespace srt::launcher
