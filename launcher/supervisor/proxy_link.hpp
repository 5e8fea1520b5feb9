#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "control/launcher_messages.hpp"
#include "launcher/linux/sockets.hpp"
#include "launcher/supervisor/frame_link.hpp"

namespace srt::launcher {

inline constexpr std::chrono::seconds max_answer_time(10);

// Our end of a proxy's control channel.
class ProxyLink : public FrameLink {
 public:
  ProxyLink() = default;
  ProxyLink(Fd channel, std::size_t max_sent_frame) : FrameLink(std::move(channel)), max_sent_frame_(max_sent_frame) {}

  // These fail for a frame that is more than the proxy takes.
  [[nodiscard]] Result<> send(std::string_view frame);
  [[nodiscard]] Result<> attach(control::Attach message, const ProxySockets& sockets);

 private:
  [[nodiscard]] Result<> check_size(std::string_view frame) const;

  std::size_t max_sent_frame_ = 0;
};

struct Reception {
  ProxyLink link;
  control::Welcome welcome;
};

// The proxy looks at us in /proc before its welcome, so call this while we can still be examined. The path is
// absolute. Nothing is read or sent unless the listener passes check_listener().
[[nodiscard]] Result<Reception> reach_shared_proxy(const std::string& socket_path);

}  // namespace srt::launcher
