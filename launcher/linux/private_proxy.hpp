#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/frame.hpp"
#include "launcher/linux/network.hpp"
#include "launcher/linux/outbox.hpp"
#include "launcher/linux/supervisor.hpp"
#include "launcher/linux/violation_report.hpp"
#include "policy/control.hpp"

namespace srt::launcher {

// The srt-proxy of one sandbox. We hold the sockets only until it starts, so if it dies, connections are refused.
class PrivateProxy {
 public:
  // Make it before the command runs, since it pins what the proxy is to dial.
  PrivateProxy(const Launch& launch, Scribe& errors, ViolationReport& violations);
  PrivateProxy(const PrivateProxy&) = delete;
  PrivateProxy& operator=(const PrivateProxy&) = delete;
  ~PrivateProxy();

  // The first connection or query to one of these starts the proxy, unless start() has.
  void listen_on(ProxySockets sockets) { sockets_ = std::move(sockets); }
  [[nodiscard]] Result<> start();
  // Waits until the proxy has read all that it ever will, and accepted it.
  [[nodiscard]] Result<control::Ready> await_ready();

  // `settings` is a valid document. It replaces any that the proxy has not been sent yet.
  void update(const json::Value& settings);

  void add_interests(std::vector<pollfd>& interests) const;
  void attend(std::span<const pollfd> found);

  // Lets the proxy pass on the last that the command sent, and collects the violations that are still on their way.
  void finish();

 private:
  [[nodiscard]] Result<> attach(const ProxySockets& sockets);
  [[noreturn]] void execute(int channel, int messages) const;
  [[nodiscard]] std::string pin_mitm_socket();
  [[nodiscard]] std::string mitm_socket_for(const json::Value& network) const;
  [[nodiscard]] pollfd channel_interest() const;
  void send_available();
  [[nodiscard]] Result<> receive_available();
  [[nodiscard]] Result<> take(std::string_view frame);
  bool copy_available_messages();
  void copy_last_messages();
  void abandon(std::string_view why);

  const Launch& launch_;
  const ProxyPlan& plan_;
  Scribe& errors_;
  ViolationReport& violations_;
  Fd mitm_socket_;  // Only if it is pinned.
  std::string mitm_path_;
  std::optional<json::Value> update_;
  ProxySockets sockets_;
  Fd channel_;
  Outbox outgoing_;
  FrameReader incoming_{control::max_frame_size};
  std::optional<control::Ready> ready_;
  Fd messages_;  // The proxy's stderr.
  std::optional<Child> process_;
};

}  // namespace srt::launcher
