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

  // To a shared proxy, which is not dialled yet. The path is absolute, and is followed only now. Nothing is ever read
  // or sent unless the listener passes check_listener().
  [[nodiscard]] static Result<ProxyLink> to_socket(std::string path);
  // Dials it. The proxy looks at us in /proc before its welcome, so call this while we can still be examined.
  [[nodiscard]] Result<control::Welcome> greet();

  // These fail for a frame that is more than the proxy takes.
  [[nodiscard]] Result<> send(std::string_view frame);
  // If greet() has not dialled, this does, and withholds the sockets until the welcome shows that the proxy neither
  // terminates TLS nor wants writes. Nothing else may be sent in the meantime.
  [[nodiscard]] Result<> attach(control::Attach message, ProxySockets sockets);
  [[nodiscard]] bool awaits_welcome() const { return withheld_.has_value(); }

  [[nodiscard]] Result<std::optional<std::string_view>> next_after_welcome();

 private:
  struct Withheld {
    control::Attach message;
    ProxySockets sockets;
  };

  [[nodiscard]] Result<> send_attach(control::Attach message, const ProxySockets& sockets);
  [[nodiscard]] Result<> dial(bool is_at_launch);
  [[nodiscard]] Result<> check_size(std::string_view frame) const;

  std::size_t max_sent_frame_ = 0;
  std::string socket_path_;
  Fd socket_file_;  // Until it is dialled.
  std::optional<Withheld> withheld_;
};

}  // namespace srt::launcher
