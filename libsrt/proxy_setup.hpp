#pragma once

#include "libsrt/subprocess.hpp"
#include "libsrt/terms.hpp"

namespace srt::library {

// How the proxy is started and what it is told, so that no command has a say in what it loads, trusts or dials.
class ProxySetup {
 public:
  // `first` is the plan of the terms that it starts with.
  ProxySetup(launcher::Plan first, const NetworkSettings& network);

  [[nodiscard]] Result<std::unique_ptr<Subprocess>> start(const Fd& channel, const std::string& control_socket) const;

  [[nodiscard]] json::Value settings_for(const Terms& terms, const launcher::Caller& host, Warnings& warnings) const;

 private:
  [[nodiscard]] Result<std::string> route_to(const std::string& socket, const Terms& terms,
                                             const launcher::Caller& host) const;

  launcher::Plan first_;
  std::string first_socket_;
  Fd pinned_socket_;
};

}  // namespace srt::library
