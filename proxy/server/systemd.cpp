#include "proxy/server/systemd.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>

#include "base/text.hpp"

namespace srt::systemd {
namespace {

constexpr int first_socket = 3;
constexpr std::size_t max_sockets = 256;

std::string_view variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void notify(std::string_view state) {
  const std::string_view path = variable("NOTIFY_SOCKET");
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() > sizeof address.sun_path) return;
  path.copy(address.sun_path, path.size());
  if (path.front() == '@') address.sun_path[0] = '\0';
  const Fd socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  ::sendto(socket.get(), state.data(), state.size(), MSG_NOSIGNAL, reinterpret_cast<const sockaddr*>(&address),
           static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size()));
}

}  // namespace

Result<std::vector<ActivatedSocket>> take_sockets() {
  std::vector<ActivatedSocket> sockets;
  if (variable("LISTEN_PID") != std::to_string(::getpid())) return sockets;
  const auto count = parse_unsigned(variable("LISTEN_FDS"));
  if (!count || *count > max_sockets) return fail("LISTEN_FDS must be a number up to {}", max_sockets);
  std::string_view names = variable("LISTEN_FDNAMES");
  for (int at = 0; std::cmp_less(at, *count); ++at) {
    auto listener = Listener::adopt(Fd(first_socket + at));
    if (!listener) return fail("socket activation: {}", listener.error().message);
    sockets.push_back({std::string(take_until(names, ':')), std::move(*listener)});
  }
  return sockets;
}

void notify_ready() { notify("READY=1"); }

void notify_reloading() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  notify(fmt::format("RELOADING=1\nMONOTONIC_USEC={}", now / std::chrono::microseconds(1)));
}

void notify_of_successor(pid_t pid) { notify(fmt::format("MAINPID={}", pid)); }

void notify_stopping() { notify("STOPPING=1"); }

}  // namespace srt::systemd
