#include "proxy/server/listener.hpp"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/remedy.hpp"
#include "base/text.hpp"
#include "policy/host.hpp"
#include "proxy/io/socket_address.hpp"
#include "proxy/os/datagram.hpp"

namespace srt {
namespace {

constexpr std::string_view unix_prefix = "unix:";

std::uint64_t socket_inode(const std::string& path) {
  struct stat info{};
  return ::lstat(path.c_str(), &info) == 0 && S_ISSOCK(info.st_mode) ? info.st_ino : 0;
}

Fd stream_socket(int family) { return Fd(::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)); }

// A failure leaves its cause in errno.
Result<Listener> listen_on(const SocketAddress& address, bool for_owner_alone = false) {
  Fd socket = stream_socket(address.family());
  // The file that bind() makes takes the socket's mode.
  if (for_owner_alone && ::fchmod(socket.get(), 0600) != 0) return fail("{}", errno_text(errno));
  set_option(socket.get(), SOL_SOCKET, SO_REUSEADDR, 1);
  // This saves a call on each connection. A listener that we inherit is left alone, since others may accept on it too.
  set_reset_on_close(socket.get(), true);
  if (address.family() == AF_INET6) set_option(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (!socket || ::bind(socket.get(), address.get(), address.size()) != 0 || ::listen(socket.get(), SOMAXCONN) != 0) {
    return fail("{}", errno_text(errno));
  }
  return Listener::adopt(std::move(socket));
}

Result<Listener> open_unix(const std::string& path, bool for_owner_alone) {
  auto address = SocketAddress::of_path(path);
  if (!address) return failure_of(address);
  const bool left_behind = socket_inode(path) != 0 &&
                           ::connect(stream_socket(AF_UNIX).get(), address->get(), address->size()) != 0 &&
                           errno == ECONNREFUSED;
  if (left_behind) ::unlink(path.c_str());
  auto listener = listen_on(*address, for_owner_alone);
  if (!listener && errno == EADDRINUSE) {
    return fail("{}; choose another path",
                socket_inode(path) != 0 ? "another program listens there" : "that is a file");
  }
  if (!listener) return with_remedy_for_creating(failure_of(listener), path);
  listener->name = std::string(unix_prefix) + path;
  listener->file = std::make_unique<Listener::SocketFile>(path, /*is_ours=*/true);
  return listener;
}

std::optional<IpAddress> resolve(const std::string& name) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (::getaddrinfo(name.c_str(), nullptr, &hints, &found) != 0) return std::nullopt;
  const auto endpoint = endpoint_of(found->ai_addr);
  ::freeaddrinfo(found);
  return endpoint ? std::optional(endpoint->address) : std::nullopt;
}

Result<IpAddress> address_to_bind(std::string_view host, bool any_interface) {
  const auto literal = IpAddress::parse(equal_ignoring_case(host, "localhost") ? "127.0.0.1" : host);
  if (!any_interface && !(literal && literal->is_loopback())) {
    return fail("that is not a loopback address; use 127.0.0.1, or add --listen-any-interface to serve other machines");
  }
  if (literal) return *literal;
  if (host.empty()) return *IpAddress::parse(stream_socket(AF_INET6) ? "::" : "0.0.0.0");
  if (const auto address = resolve(std::string(host))) return *address;
  return fail("the host has no address; check its spelling, or give an address");
}

std::string remedy_for_address(std::string_view text) {
  if (parse_port(text)) return fmt::format("write 127.0.0.1:{}", text);
  if (text.contains("://")) return "leave out the scheme";
  if (text.contains('/')) return "put unix: before a path";
  if (!text.starts_with('[') && std::ranges::count(text, ':') > 1) return "put an IPv6 address in brackets";
  return "127.0.0.1:3128 is one";
}

Result<std::pair<std::string_view, std::uint16_t>> host_and_port(std::string_view text) {
  const auto parts = Authority::split(text);
  const auto port = parts && parts->port ? parse_unsigned(*parts->port) : std::nullopt;
  if (!port || *port > 65535) {
    return fail("expected HOST:PORT with a port from 0 to 65535, or unix:PATH; {}", remedy_for_address(text));
  }
  return std::pair(parts->host, static_cast<std::uint16_t>(*port));
}

Result<Listener> open_tcp(std::string_view text, bool any_interface) {
  auto parts = host_and_port(text);
  if (!parts) return failure_of(parts);
  auto address = address_to_bind(parts->first, any_interface);
  if (!address) return failure_of(address);
  auto listener = listen_on(SocketAddress(Endpoint{*address, parts->second}));
  if (!listener) return with_remedy_for_binding(failure_of(listener));
  listener->name = fmt::format("{}:{}", address->text(), listener->endpoint->port);
  return listener;
}

}  // namespace

Listener::SocketFile::SocketFile(std::string path, bool is_ours)
    : path_(std::move(path)), inode_(socket_inode(path_)), is_ours_(is_ours) {}

Listener::SocketFile::~SocketFile() {
  if (is_ours_ && inode_ != 0 && socket_inode(path_) == inode_) ::unlink(path_.c_str());
}

Result<Listener> Listener::open(std::string_view address, bool any_interface, bool for_owner_alone) {
  auto listener = address.starts_with(unix_prefix)
                      ? open_unix(std::string(address.substr(unix_prefix.size())), for_owner_alone)
                      : open_tcp(address, any_interface);
  if (!listener) return fail("cannot listen on {}: {}", address, listener.error().message);
  return listener;
}

Result<Listener> Listener::open_datagrams(const Endpoint& endpoint) {
  const SocketAddress address(endpoint);
  Fd socket(::socket(address.family(), SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (address.family() == AF_INET6) set_option(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
  note_destinations(socket.get());
  set_option(socket.get(), SOL_SOCKET, SO_RCVBUF, 4 << 20);  // For bursts, as far as the system allows.
  if (socket && ::bind(socket.get(), address.get(), address.size()) == 0) return Listener{std::move(socket)};
  return with_remedy_for_binding(fail_errno("cannot listen on {} for UDP", endpoint.text()));
}

Result<Listener> Listener::take_over(std::string_view address, Fd socket) {
  if (option_of(socket.get(), SOL_SOCKET, SO_TYPE) == SOCK_DGRAM) return Listener{std::move(socket)};
  auto listener = adopt(std::move(socket));
  if (listener && listener->endpoint)
    listener->name = fmt::format("{}:{}", listener->endpoint->address.text(), listener->endpoint->port);
  if (!listener || !address.starts_with(unix_prefix)) return listener;
  listener->name = address;
  listener->file = std::make_unique<SocketFile>(std::string(address.substr(unix_prefix.size())), /*is_ours=*/false);
  return listener;
}

Result<> Listener::check(std::string_view address) {
  if (address.starts_with("systemd:")) return {};
  if (address.starts_with(unix_prefix)) {
    auto path = SocketAddress::of_path(address.substr(unix_prefix.size()));
    return path ? Result<>() : failure_of(path);
  }
  auto parts = host_and_port(address);
  return parts ? Result<>() : failure_of(parts);
}

Result<Listener> Listener::adopt(Fd socket) {
  const int fd = socket.get();
  if (option_of(fd, SOL_SOCKET, SO_TYPE) != SOCK_STREAM || option_of(fd, SOL_SOCKET, SO_ACCEPTCONN) != 1 ||
      !set_nonblocking(fd)) {
    socket.release();  // Whatever it is, it may be in use: standard error, for one.
    return fail("descriptor {} is not a listening stream socket", fd);
  }
  set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);  // Accepted sockets inherit it, which saves a call on each.
  return Listener{std::move(socket), fmt::format("fd {}", fd), bound_endpoint(fd)};
}

}  // namespace srt
