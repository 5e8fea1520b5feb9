#include "proxy/server/sandbox_ports.hpp"

#include <netinet/in.h>
#include <sys/utsname.h>

#include "proxy/io/socket_address.hpp"

namespace srt {
namespace {

using control::Role;

std::string machine_name() {
  utsname system{};
  ::uname(&system);
  return system.nodename;
}

bool is_ready_for(const Fd& socket, int option, int value) {
  return option_of(socket.get(), SOL_SOCKET, option) == value && set_nonblocking(socket.get());
}

}  // namespace

SandboxPorts::SandboxPorts(Loop& loop, Engine& engine, Log& log, std::shared_ptr<Workload> workload)
    : loop_(loop),
      engine_(engine),
      log_(log),
      workload_(std::move(workload)),
      names_(machine_name()),
      dns_(loop, [this](std::string_view query) { return answer_query(query); }) {}

Result<> SandboxPorts::add(control::SocketUse use, Fd socket) {
  if (use.role == Role::dns_datagrams) {
    if (!is_ready_for(socket, SO_PROTOCOL, IPPROTO_UDP)) return fail("the launcher's DNS socket is not UDP");
    dns_.serve_datagrams(std::move(socket));
    return {};
  }
  if (use.role == Role::socket_source) {
    if (source_ || !is_ready_for(socket, SO_TYPE, SOCK_SEQPACKET)) return fail("the launcher's socket source is unfit");
    source_.emplace(loop_, std::move(socket));
    return {};
  }
  if (option_of(socket.get(), SOL_SOCKET, SO_PROTOCOL) != IPPROTO_TCP || !is_ready_for(socket, SO_ACCEPTCONN, 1)) {
    return fail("the launcher sent something else for a TCP listener");
  }
  auto listener = Listener::adopt(std::move(socket));
  return listener ? add_listener(use, std::move(*listener)) : failure_of(listener);
}

Result<> SandboxPorts::add_listener(control::SocketUse use, Listener listener) {
  switch (use.role) {
    case Role::http: accept(std::move(listener), Entrance::http); break;
    case Role::socks: accept(std::move(listener), Entrance::socks); break;
    case Role::redirected:
      accept(std::move(listener), [this](const Fd& each) { return course_of_redirected(each); });
      break;
    case Role::published: accept_for_inside(std::move(listener), use.port); break;
    case Role::local_port: {
      const Endpoint place = listener.endpoint.value_or(Endpoint());
      if (std::ranges::count(workload_->policy()->settings().allow_local_ports, place.port) == 0) {
        return fail("the launcher's port {} is not in allowLocalPorts", place.port);
      }
      accept(std::move(listener), [place](const Fd& /*connection*/) { return Course{Course::LocalPort{place}}; });
      break;
    }
    case Role::dns_streams: {
      const auto take = [this](Fd& socket, std::optional<Endpoint> /*peer*/) { dns_.serve_stream(socket); };
      acceptors_.emplace_back(loop_, std::move(listener.socket), engine_.metrics(), take, Acceptor::Notice::reset);
      break;
    }
    case Role::dns_datagrams:
    case Role::socket_source: std::unreachable();
  }
  return {};
}

void SandboxPorts::accept(Listener listener, Entrance entrance) {
  const auto take = [this, entrance](Fd& socket, std::optional<Endpoint> peer) {
    std::optional<Arrival> arrival = engine_.welcome(socket, peer);
    if (!arrival) return;
    arrival->entrance = entrance;
    engine_.serve(std::move(*arrival));
  };
  acceptors_.emplace_back(loop_, std::move(listener.socket), engine_.metrics(), take);
}

void SandboxPorts::accept(Listener listener, CourseFinder find_course) {
  const auto take = [this, find_course = std::move(find_course)](Fd& socket, std::optional<Endpoint> peer) {
    std::optional<Course> course = find_course(socket);
    std::optional<Arrival> arrival = course ? engine_.welcome(socket, peer) : std::nullopt;
    if (!course || !arrival) return;
    arrival->course = std::make_unique<Course>(std::move(*course));
    engine_.serve(std::move(*arrival));
  };
  acceptors_.emplace_back(loop_, std::move(listener.socket), engine_.metrics(), take, Acceptor::Notice::reset);
}

void SandboxPorts::accept_for_inside(Listener listener, std::uint16_t port) {
  const auto take = [this, port](Fd& socket, std::optional<Endpoint> peer) {
    if (auto arrival = engine_.welcome(socket, peer)) entering_.spawn(lead_inside(std::move(*arrival), port));
  };
  acceptors_.emplace_back(loop_, std::move(listener.socket), engine_.metrics(), take, Acceptor::Notice::reset);
}

Task<> SandboxPorts::lead_inside(Arrival arrival, std::uint16_t port) {
  Course::Published way{.port = port};
  if (source_) way.sockets = co_await source_->fetch();
  arrival.course = std::make_unique<Course>(std::move(way));
  engine_.serve(std::move(arrival));
}

std::optional<Course> SandboxPorts::course_of_redirected(const Fd& connection) {
  const std::optional<Endpoint> dialled = original_destination(connection.get());
  if (!dialled) return std::nullopt;
  return Course{Course::Redirected{*dialled, names_.host_at(dialled->address)}};
}

std::string SandboxPorts::answer_query(std::string_view query) {
  auto [reply, refusal, name] = names_.answer(query, *workload_->policy(), loop_.now());
  if (refusal) {
    const Violation violation{"network-outbound", std::move(name), refusal->reason, refusal->rule};
    workload_->account().metrics.count_refusal(Protocol::transparent, refusal->cause);
    log_.debug("{}", violation.line());
    workload_->report(violation);
  }
  return std::move(reply);
}

Task<> SandboxPorts::finish() {
  dns_.answer_waiting();
  for (Acceptor& acceptor : acceptors_) acceptor.take_waiting();
  co_await engine_.deliver_last_bytes();
}

}  // namespace srt
