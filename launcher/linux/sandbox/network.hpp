#pragma once

#include <poll.h>

#include <span>
#include <string>

#include "base/fd.hpp"
#include "launcher/linux/sockets.hpp"
#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// The sandbox's network namespace, and init's part in it.
class SandboxNetwork {
 public:
  // Makes it for the calling thread, and returns all the sockets there that the proxy is to serve.
  [[nodiscard]] Result<ProxySockets> open(const NetworkPlan& plan);
  [[nodiscard]] Result<> enter() const;  // For another thread.

  [[nodiscard]] bool is_transparent() const { return static_cast<bool>(redirection_); }
  // Why it is not transparent, if it was to be where possible.
  [[nodiscard]] const std::string& obstacle() const { return obstacle_; }

  // Only a process in the namespace can make sockets in it, which the proxy needs for published ports.
  [[nodiscard]] pollfd interest() const { return {socket_source_.get(), POLLIN}; }
  void supply_sockets();

 private:
  [[nodiscard]] Result<> make_namespace();
  [[nodiscard]] Result<> make_transparent(NetworkPlan::Transparency wish, ProxySockets& sockets);

  Fd namespace_;
  Fd redirection_;
  std::string obstacle_;
  Fd socket_source_;
};

// In the host's namespace.
[[nodiscard]] Result<ProxySockets> open_published_ports(std::span<const PublishedPort> ports);

}  // namespace srt::launcher
