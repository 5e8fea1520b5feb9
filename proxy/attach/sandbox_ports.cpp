#include "proxy/attach/sandbox_ports.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/utsname.h>

#include "proxy/io/socket_address.hpp"
#include "proxy/os/sockets.hpp"

namespace srt {
namespace {

using control::Role;

constexpr std::size_t max_dns_streams = 64;
constexpr Duration time_for_last_connections = 3s;  // A launcher can make accept() wait for ever.

std::string machine_name() {
  utsname system{};
  ::uname(&system);
  return system.nodename;
}

}  // namespace

SandboxPorts::SandboxPorts(Loop& loop, Ingress& ingress, Recorder& recorder, const EmbedderLink* embedder,
                           Sandbox& sandbox, std::shared_ptr<const Configuration> configuration)
    : loop_(loop),
      recorder_(recorder),
      embedder_(embedder),
      sandbox_(sandbox),
      configuration_(std::move(configuration)),
      name_service_(machine_name(), std::bind_front(&SandboxPorts::might_be_approved, this)),
      dns_(loop, [this](std::string_view query, const Endpoint& /*client*/) { return answer_query(query); }),
      sessions_(loop, ingress, &sandbox) {
  sandbox.name_at = [this](const IpAddress& address) { return names_.name_at(address, wall_time()); };
}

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

void SandboxPorts::open(control::SocketUse use, Fd socket, const std::shared_ptr<void>& share) {
  std::ignore = set_nonblocking(socket.get());
  if (use.role == Role::dns_datagrams) return dns_.serve_datagrams(std::move(socket));
  if (use.role == Role::socket_source) {
    if (!source_) source_.emplace(loop_, std::move(socket));
    return;
  }
  set_option(socket.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  const Endpoint place = bound_endpoint(socket.get()).value_or(Endpoint());
  const Acceptor::Options options{.speaks_http = use.role == Role::http || use.role == Role::socks,
                                  .uses_reserve = false,
                                  .launchers_share = share};
  acceptors_.emplace_back(
      loop_, std::move(socket), recorder_.metrics(),
      [=, this](Accepted& connection) { return take(connection, use, place); }, options);
}

bool SandboxPorts::take(Accepted& connection, control::SocketUse use, const Endpoint& place) {
  if (use.role == Role::dns_streams) {
    if (Quota::Slot slot = dns_streams_.take(max_dns_streams))
      dns_.serve_stream(std::move(connection.socket), place, std::move(slot));
    return true;
  }
  const bool is_proxied = use.role == Role::http || use.role == Role::socks;
  std::optional<FixedTarget> target = is_proxied ? std::nullopt : target_of(connection, use, place);
  if (!is_proxied && !target) return true;
  std::optional<Arrival> arrival = Arrival::admit(connection, configuration_, recorder_);
  if (!arrival) return false;
  if (is_proxied) arrival->kind = use.role == Role::http ? ListenerKind::http : ListenerKind::socks;
  if (target) arrival->target = std::make_unique<FixedTarget>(std::move(*target));
  if (use.role == Role::published) {
    leading_inside_.spawn(lead_inside(std::move(*arrival)));
  } else {
    sessions_.serve(std::move(*arrival));
  }
  return true;
}

std::optional<FixedTarget> SandboxPorts::target_of(const Accepted& connection, control::SocketUse use,
                                                   const Endpoint& place) {
  if (use.role == Role::published) return FixedTarget{FixedTarget::Published{.port = use.port}};
  if (use.role == Role::local_port) {
    const OrRefusal<> allowed = sandbox_.workload()->policy()->judge_local_port(place.port);
    if (allowed) return FixedTarget{FixedTarget::LocalPort{place}};
    recorder_.refuse_in(sandbox_, fmt::format("localhost:{}", place.port), allowed.error());
    return std::nullopt;
  }
  const std::optional<Endpoint> dialled = redirected_endpoint(connection.socket.get());
  if (!dialled) return std::nullopt;
  if (dialled->address.is_loopback()) return FixedTarget{FixedTarget::Redirected{*dialled, refuse_unless_redirected()}};
  return FixedTarget{
      FixedTarget::Redirected{*dialled, host_at(dialled->address, &names_, *sandbox_.workload()->policy())}};
}

Task<> SandboxPorts::lead_inside(Arrival arrival) {
  auto& way = std::get<FixedTarget::Published>(arrival.target->way);
  if (source_) way.sockets = co_await source_->fetch();
  sessions_.serve(std::move(arrival));
}

std::string SandboxPorts::answer_query(std::string_view query) {
  auto [reply, refusal, name] = name_service_.answer(query, {*sandbox_.workload(), names_}, wall_time());
  if (refusal) recorder_.refuse_in(sandbox_, name, *refusal);
  return std::move(reply);
}

// The question is put when the command connects, and the port is known.
bool SandboxPorts::might_be_approved(const Host& name, const Question& question) const {
  if (embedder_ == nullptr) return sandbox_.launcher_answers(question.kind);
  return embedder_->answers(question.kind) ||
         (question.kind == Question::Kind::host && embedder_->lists_name(sandbox_.command_id(), name));
}

void SandboxPorts::follow(std::shared_ptr<const Configuration> configuration) {
  configuration_ = std::move(configuration);
  sessions_.follow(configuration_);
}

Task<Result<>> SandboxPorts::stop_accepting() {
  for (Acceptor& acceptor : acceptors_) acceptor.stop();
  for (Acceptor& acceptor : acceptors_) co_await acceptor.stopped();
  co_return Result<>();
}

Task<Result<>> SandboxPorts::finish() {
  dns_.answer_waiting();
  auto too_late =
      after<Result<>>(loop_, time_for_last_connections, fail("the last connections were not accepted in time"));
  Result<> outcome = co_await race(loop_, stop_accepting(), std::move(too_late));
  co_await sessions_.deliver_last_bytes(configuration_->limits().last_bytes);
  co_return outcome;
}

}  // namespace srt
