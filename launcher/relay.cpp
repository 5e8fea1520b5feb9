#include "launcher/relay.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "launcher/plan/plan.hpp"

namespace srt::launcher {
namespace {

constexpr std::size_t max_reply_head = 16 * kib;

Result<std::string> authority_of(std::string_view destination) {
  const std::size_t colon = destination.rfind(':');
  if (colon == std::string_view::npos || !std::ranges::all_of(destination, is_visible)) {
    return fail("--relay needs HOST:PORT");
  }
  const std::string_view host = destination.substr(0, colon);
  if (!host.contains(':') || host.starts_with('[')) return std::string(destination);
  return fmt::format("[{}]{}", host, destination.substr(colon));
}

Result<Fd> open_tunnel(const std::string& authority) {
  Fd tunnel(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in proxy{AF_INET, htons(http_port), {htonl(INADDR_LOOPBACK)}};
  if (!tunnel || connect(tunnel.get(), reinterpret_cast<const sockaddr*>(&proxy), sizeof proxy) != 0) {
    return fail_errno("--relay is for use inside a sandbox, and cannot reach its proxy");
  }
  const int on = 1;
  setsockopt(tunnel.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  auto sent = write_all(tunnel.get(),
                        fmt::format("CONNECT {0} HTTP/1.1\r\nHost: {0}\r\nUser-Agent: srt-launch\r\n\r\n", authority));
  if (!sent) return failure_of(sent);

  std::string head;  // Read by the byte, since what follows it is the server's.
  for (char byte = 0; !head.ends_with("\r\n\r\n"); head += byte) {
    if (head.size() == max_reply_head || read(tunnel.get(), &byte, 1) != 1) return fail("the proxy did not answer");
  }
  std::string_view status = std::string_view(head).substr(0, head.find('\r'));
  take_until(status, ' ');
  if (!status.starts_with("200")) return fail("the proxy refused {}: {}", authority, status);
  return tunnel;
}

// ssh writes before it reads the server's last words, and would not read them if that write failed.
void let_client_finish() {
  constexpr int patience_ms = 1000;
  close(STDOUT_FILENO);
  pollfd hang_up{STDIN_FILENO};
  poll(&hang_up, 1, patience_ms);
}

// Sending never blocks, so a server that writes before it reads cannot deadlock with us.
Result<> copy_both_ways(int tunnel) {
  std::array<char, 64 * kib> up;
  std::array<char, 64 * kib> down;
  std::string_view unsent;
  for (bool input_is_open = true;;) {
    std::array<pollfd, 2> ready{{{input_is_open && unsent.empty() ? STDIN_FILENO : -1, POLLIN},
                                 {tunnel, static_cast<short>(unsent.empty() ? POLLIN : POLLIN | POLLOUT)}}};
    if (poll(ready.data(), ready.size(), -1) < 0 && errno != EINTR) return fail_errno("cannot wait for data");
    if (ready[0].revents != 0) {
      const ssize_t size = read(STDIN_FILENO, up.data(), up.size());
      if (size < 0) return fail_errno("cannot read stdin");
      unsent = {up.data(), static_cast<std::size_t>(size)};
      input_is_open = size > 0;
      if (!input_is_open) shutdown(tunnel, SHUT_WR);
    }
    if ((ready[1].revents & ~POLLOUT) != 0) {
      const ssize_t size = read(tunnel, down.data(), down.size());
      if (size < 0) return fail_errno("the tunnel broke");
      if (size == 0 && input_is_open) let_client_finish();
      if (size == 0) return {};
      if (auto done = write_all(STDOUT_FILENO, {down.data(), static_cast<std::size_t>(size)}); !done) return done;
    }
    if (unsent.empty()) continue;
    const ssize_t size = send(tunnel, unsent.data(), unsent.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size < 0 && errno != EAGAIN) return fail_errno("the tunnel broke");
    if (size > 0) unsent.remove_prefix(size);
  }
}

}  // namespace

Result<> relay_standard_streams(std::string_view destination) {
  auto authority = authority_of(destination);
  if (!authority) return failure_of(authority);
  auto tunnel = open_tunnel(*authority);
  if (!tunnel) return failure_of(tunnel);
  return copy_both_ways(tunnel->get());
}

}  // namespace srt::launcher
