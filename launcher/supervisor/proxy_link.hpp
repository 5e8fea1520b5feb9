#pragma once

#include <chrono>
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

  // To a shared proxy, which is not dialled yet. The path is absolute, and is followed only now. Nothing is ever read
  // or sent unless the listener passes check_listener().
  [[nodiscard]] static Result<ProxyLink> to_socket(std::string path);
  // Dials it. The proxy looks at us in /proc before its welcome, so call this while we can still be examined.
  [[nodiscard]] Result<control::Welcome> greet();
  // The same for when the command is running, and any wait would hold up its signals. The welcome is the first frame.
  [[nodiscard]] Result<> dial_late() { return dial(/*is_at_launch=*/false); }
  [[nodiscard]] bool is_undialled() const { return static_cast<bool>(socket_file_); }

  // These fail for a frame that is more than the proxy takes.
  [[nodiscard]] Result<> send(std::string_view frame);
  [[nodiscard]] Result<> attach(control::Attach message, const ProxySockets& sockets);

 private:
  [[nodiscard]] Result<> dial(bool is_at_launch);
  [[nodiscard]] Result<> check_size(std::string_view frame) const;

  std::size_t max_sent_frame_ = 0;
  std::string socket_path_;
  Fd socket_file_;  // Until it is dialled.
};

}  // namespace srt::launcher
