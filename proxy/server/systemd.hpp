#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "proxy/server/listener.hpp"

// The two protocols of a service manager: sd_listen_fds(3) and sd_notify(3).
namespace srt::systemd {

struct ActivatedSocket {
  std::string name;  // Its FileDescriptorName=.
  Listener listener;
};

// The listening sockets that were passed to this process, if any. Call it before opening any descriptor.
[[nodiscard]] Result<std::vector<ActivatedSocket>> take_sockets();

// These do nothing unless a service manager is listening.
void notify_ready();
void notify_reloading();
void notify_stopping();
void notify_of_successor(pid_t pid);  // It is the main process from now on.

}  // namespace srt::systemd
