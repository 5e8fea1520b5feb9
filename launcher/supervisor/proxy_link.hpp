#pragma once

#include <poll.h>

#include <chrono>
#include <optional>
#include <string>

#include "base/frame.hpp"
#include "control/launcher_messages.hpp"
#include "launcher/linux/sockets.hpp"
#include "launcher/supervisor/outbox.hpp"

namespace srt::launcher {

inline constexpr std::chrono::seconds max_answer_time(10);

// Our end of a proxy's control channel. Nothing here waits for the proxy.
class ProxyLink {
 public:
  ProxyLink() = default;
  ProxyLink(Fd channel, std::size_t max_sent_frame) : channel_(std::move(channel)), max_sent_frame_(max_sent_frame) {}

  [[nodiscard]] bool is_open() const { return static_cast<bool>(channel_); }
  [[nodiscard]] pollfd interest() const;

  // These fail for a frame that is more than the proxy takes.
  [[nodiscard]] Result<> send(std::string_view frame);
  [[nodiscard]] Result<> attach(control::Attach message, const ProxySockets& sockets);

  [[nodiscard]] std::size_t backlog() const { return outgoing_.size(); }
  void flush() { outgoing_.flush(channel_.get()); }
  void end_stream();

  // Takes in what has come, and closes the link if that is the end.
  void receive();
  [[nodiscard]] Result<std::optional<std::string_view>> next_frame() { return incoming_.next(); }

 private:
  [[nodiscard]] Result<> check_size(std::string_view frame) const;

  Fd channel_;
  std::size_t max_sent_frame_ = 0;
  Outbox outgoing_;
  FrameReader incoming_{control::max_frame_size};
};

struct Reception {
  ProxyLink link;
  control::Welcome welcome;
};

// The proxy looks at us in /proc before its welcome, so call this while we can still be examined. The path is
// absolute. Nothing is read or sent unless the listener passes check_listener().
[[nodiscard]] Result<Reception> reach_shared_proxy(const std::string& socket_path);

}  // namespace srt::launcher
