#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launcher/supervisor/attachment.hpp"
#include "launcher/supervisor/launch.hpp"

namespace srt::launcher {

// What serves one sandbox: a proxy of its own, or a shared one. That publishes no ports, which then get a proxy of our
// own that allows nothing else.
class Proxies {
 public:
  // Make it before the command runs, since it pins what the proxy is to dial.
  Proxies(const Launch& launch, ProxyLink to_shared_proxy, ReportWriter& errors, ViolationReport& violations,
          Console& console);
  Proxies(const Proxies&) = delete;
  Proxies& operator=(const Proxies&) = delete;

  // The first connection or query to one of these starts the proxy, unless hand_over() has.
  void listen_on(ProxySockets sockets);
  // To start at once, call these in turn. The first may be left out, and needs no sockets yet.
  [[nodiscard]] Result<> prepare() { return network_.start_process(); }
  [[nodiscard]] Result<> hand_over();
  // Returns the CA certificate that the command must trust, if there is one.
  [[nodiscard]] Result<std::string> await_ready();

  void carry_out(const Console::Order& order);
  [[nodiscard]] const Attachment& network() const { return network_; }
  void tell_of_write(const Violation& violation);

  void add_interests(std::vector<pollfd>& interests) const;
  void attend(std::span<const pollfd> found);
  void finish();

 private:
  [[nodiscard]] Attachment attach_network(ProxyLink to_shared_proxy, ViolationReport& violations, Console& console);
  [[nodiscard]] control::Attach message_for_network() const;
  [[nodiscard]] control::Attach message_for_publishing() const;
  [[nodiscard]] std::string pin_mitm_socket();
  [[nodiscard]] std::string mitm_socket_for(const json::Value& network) const;

  const Launch& launch_;
  const ProxyPlan& plan_;
  ReportWriter& errors_;
  Fd mitm_socket_;  // Only if it is pinned.
  std::string mitm_path_;
  ProxyProcess own_;
  Attachment network_;
  std::optional<Attachment> publishing_;
};

}  // namespace srt::launcher
