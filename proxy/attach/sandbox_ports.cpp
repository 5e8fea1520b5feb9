#include "proxy/attach/sandbox_ports.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/utsname.h>

#include "proxy/attach/peer.hpp"
#include "proxy/control/host_link.hpp"
#include "proxy/io/socket_address.hpp"

namespace srt {
namespace {

using control::Role;

constexpr Duration time_for_last_connections = 500ms;

std::string machine_name() {
  utsname system{};
  ::uname(&system);
  return system.nodename;
}

}  // namespace

SandboxPorts::SandboxPorts(Services& services, Sandbox& sandbox, std::shared_ptr<const Directory> directory)
    : services_(services),
      sandbox_(sandbox),
      directory_(std::move(directory)),
      names_(machine_name(), std::bind_front(&SandboxPorts::host_might_allow, this)),
      dns_(services.loop, [this](std::string_view query) { return answer_query(query); }),
      sessions_(services, &sandbox) {}

Result<> SandboxPorts::check(control::SocketUse use, const Fd& socket, bool trusted) {
  const auto has = [&](int option, int value) { return option_of(socket.get(), SOL_SOCKET, option) == value; };
  // Whoever made a connected socket can make any call on it wait.
  if (!trusted && (use.role == Role::published || use.role == Role::socket_source)) {
    return fail("a shared proxy does not publish ports");
  }
  if (use.role == Role::socket_source) {
    return has(SO_TYPE, SOCK_SEQPACKET) ? Result<>() : fail("the launcher's socket source is unfit");
  }
  const bool is_internet = has(SO_DOMAIN, AF_INET) || has(SO_DOMAIN, AF_INET6);
  if (use.role == Role::dns_datagrams) {
    const bool is_udp = is_internet && has(SO_TYPE, SOCK_DGRAM) && has(SO_PROTOCOL, IPPROTO_UDP);
    if (!is_udp) return fail("the launcher's DNS socket is not UDP");
  } else if (!is_internet || !has(SO_PROTOCOL, IPPROTO_TCP) || !has(SO_ACCEPTCONN, 1)) {
    return fail("the launcher sent something else for a TCP listener");
  }
  // The address check does not know of these sockets.
  if ((!trusted || use.role == Role::local_port) && is_in_our_network(socket.get())) {
    return fail("the launcher's socket is in the proxy's own network, so the proxy could be led to itself");
  }
  return {};
}

Result<> SandboxPorts::open(std::span<const control::SocketUse> uses, std::vector<Fd> sockets,
                            std::shared_ptr<void> ticket) {
  std::vector<Porter::Post> posts;
  for (std::size_t at = 0; at < uses.size(); ++at) {
    Fd& socket = sockets[at];
    std::ignore = set_nonblocking(socket.get());
    if (uses[at].role == Role::dns_datagrams) {
      dns_.serve_datagrams(std::move(socket));
    } else if (uses[at].role == Role::socket_source) {
      if (!source_) source_.emplace(services_.loop, std::move(socket));
    } else {
      set_option(socket.get(), IPPROTO_TCP, TCP_NODELAY, 1);
      Porter::Taker take = taker_for(uses[at], socket);
      posts.push_back({std::move(socket), std::move(take)});
    }
  }
  auto porter = Porter::start(services_.loop, std::move(posts), std::move(ticket));
  if (!porter) return failure_of(porter);
  porter_ = std::move(*porter);
  return {};
}

Porter::Taker SandboxPorts::taker_for(control::SocketUse use, const Fd& listener) {
  using Peer = std::optional<Endpoint>;
  const Endpoint place = bound_endpoint(listener.get()).value_or(Endpoint());
  switch (use.role) {
    case Role::http: return [this](Fd& fd, Peer peer) { take_proxied(fd, peer, Entrance::http); };
    case Role::socks: return [this](Fd& fd, Peer peer) { take_proxied(fd, peer, Entrance::socks); };
    case Role::redirected: return [this](Fd& fd, Peer peer) { take_on_course(fd, peer, course_of_redirected(fd)); };
    case Role::local_port:
      return [this, place](Fd& fd, Peer peer) { take_on_course(fd, peer, course_of_local(place)); };
    case Role::published:
      return [this, use](Fd& fd, Peer peer) { take_on_course(fd, peer, Course{Course::Published{.port = use.port}}); };
    case Role::dns_streams: return [this](Fd& fd, Peer /*peer*/) { dns_.serve_stream(fd); };
    case Role::dns_datagrams:
    case Role::socket_source: break;
  }
  std::unreachable();
}

void SandboxPorts::take_proxied(Fd& connection, std::optional<Endpoint> peer, Entrance entrance) {
  std::optional<Arrival> arrival = welcome(connection, peer, directory_, services_);
  if (!arrival) return shed(std::move(connection), Notice::http, services_.loop, services_.metrics);
  arrival->entrance = entrance;
  sessions_.serve(std::move(*arrival));
}

void SandboxPorts::take_on_course(Fd& connection, std::optional<Endpoint> peer, std::optional<Course> course) {
  if (!course) return close_with_reset(std::move(connection));
  std::optional<Arrival> arrival = welcome(connection, peer, directory_, services_);
  if (!arrival) return shed(std::move(connection), Notice::reset, services_.loop, services_.metrics);
  arrival->course = std::make_unique<Course>(std::move(*course));
  if (!std::holds_alternative<Course::Published>(arrival->course->way)) return sessions_.serve(std::move(*arrival));
  sessions_.jobs().spawn(lead_inside(std::move(*arrival)));
}

Task<> SandboxPorts::lead_inside(Arrival arrival) {
  auto& way = std::get<Course::Published>(arrival.course->way);
  if (source_) way.sockets = co_await source_->fetch();
  sessions_.serve(std::move(arrival));
}

std::optional<Course> SandboxPorts::course_of_redirected(const Fd& connection) {
  const std::optional<Endpoint> dialled = original_destination(connection.get());
  if (!dialled) return std::nullopt;
  return Course{Course::Redirected{*dialled, names_.host_at(dialled->address)}};
}

std::optional<Course> SandboxPorts::course_of_local(const Endpoint& place) {
  const auto policy = sandbox_.workload()->policy();
  if (std::ranges::count(policy->settings().allow_local_ports, place.port) > 0) return Course{Course::LocalPort{place}};
  record(fmt::format("localhost:{}", place.port), {Cause::not_listed, "the proxy does not allow this local port"});
  return std::nullopt;
}

std::string SandboxPorts::answer_query(std::string_view query) {
  auto [reply, refusal, name] = names_.answer(query, *sandbox_.workload()->policy(), services_.loop.now());
  if (refusal) record(std::move(name), *refusal);
  return std::move(reply);
}

// The question is put when the command connects, and the port is known.
bool SandboxPorts::host_might_allow(const Host& name, const Question& question) const {
  const HostLink* host = services_.host;
  if (host == nullptr) return false;
  return host->answers(question.kind) ||
         (question.kind == Question::Kind::host && host->lists_name(sandbox_.command_id(), name));
}

void SandboxPorts::record(std::string target, const Refusal& refusal) {
  const Violation violation{"network-outbound", std::move(target), refusal.reason, refusal.rule};
  const Account& account = sandbox_.workload()->account();
  account.metrics.count_refusal(Protocol::transparent, refusal.cause);
  services_.log.debug("{}", violation.line());
  sandbox_.report(violation);
  if (services_.audit == nullptr) return;
  services_.audit->write({.event = "decision",
                          .connection = services_.next_connection_id(),
                          .workload = account.name,
                          .command = sandbox_.command_id(),
                          .user_id = sandbox_.user(),
                          .protocol = name_of(Protocol::transparent),
                          .host = violation.target,
                          .outcome = "deny",
                          .cause = name_of(refusal.cause),
                          .reason = refusal.reason,
                          .rule = refusal.rule});
}

void SandboxPorts::follow(std::shared_ptr<const Directory> directory) {
  directory_ = std::move(directory);
  sessions_.follow(directory_);
}

Task<> SandboxPorts::finish() {
  dns_.answer_waiting();
  co_await porter_->finish(time_for_last_connections);
  co_await sessions_.deliver_last_bytes();
}

}  // namespace srt
