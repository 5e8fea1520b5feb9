#include "proxy/server/listener_set.hpp"

#include "proxy/record/log.hpp"

namespace srt {

constexpr std::string_view systemd_prefix = "systemd:";

Result<ListenerSet> ListenerSet::inherit(const Options& options) {
  ListenerSet set;
  for (const int fd : options.listen_fds) {
    auto listener = Listener::adopt(Fd(fd));
    if (!listener) return fail("--listen-fd: {}", listener.error().message);
    set.for_clients_.push_back({std::move(*listener)});
  }
  if (!set.for_clients_.empty()) return set;
  auto activated = systemd::take_sockets();
  if (!activated) return failure_of(activated);
  set.activated_ = std::move(*activated);
  return set;
}

Result<> ListenerSet::open(const Options& options, const std::vector<ListenerSettings>& named, bool has_workloads) {
  const bool any_interface = options.listen_any_interface || has_workloads;
  if (auto opened = open_all_for_clients(options, named, any_interface); !opened) return opened;
  if (options.metrics_listen) {
    auto opened = open_address(*options.metrics_listen, any_interface);
    if (!opened) return failure_of(opened);
    for_metrics_ = std::move(*opened);
  }
  if (options.control_socket) {
    if (auto opened = open_for_launchers(*options.control_socket); !opened) return opened;
  }
  // Such a socket would have none of the TLS or the PROXY protocol that the settings give the others.
  if (!named.empty() && !activated_.empty()) {
    return fail("no entry of listeners has the address {}{}", systemd_prefix, activated_.front().name);
  }
  for (auto& socket : std::exchange(activated_, {})) for_clients_.push_back({std::move(socket.listener)});
  if (for_clients_.empty() && for_launchers_.empty()) {
    return fail(
        "nowhere to listen: give --listen 127.0.0.1:PORT, --listen unix:PATH or --listen-fd N, or set listeners");
  }
  if (!has_workloads) warn_of_open_access();
  return {};
}

bool ListenerSet::reaches_beyond_loopback(const Options& options) const {
  const auto is_remote = [](const Listener& each) { return each.endpoint && !each.endpoint->address.is_loopback(); };
  const auto takes_remote_clients = [&](const systemd::ActivatedSocket& socket) {
    return is_remote(socket.listener) && options.metrics_listen != std::string(systemd_prefix) + socket.name;
  };
  return options.listen_any_interface || std::ranges::any_of(for_clients_, is_remote, &Entry::listener) ||
         std::ranges::any_of(activated_, takes_remote_clients);
}

void ListenerSet::warn_of_open_access() const {
  for (const auto& [listener, number] : for_clients_) {
    if (!listener.endpoint || listener.endpoint->address.is_loopback()) continue;
    Log::announce("warning: whoever can reach {} can use it, without a login", listener.name);
  }
}

Result<> ListenerSet::open_all_for_clients(const Options& options, const std::vector<ListenerSettings>& named,
                                           bool any_interface) {
  if (!options.listen_fds.empty() && !options.listen.empty()) {
    Log::announce("warning: --listen has no effect beside --listen-fd");
  }
  for (const std::string& address : options.listen_fds.empty() ? options.listen : std::vector<std::string>()) {
    if (auto opened = open_for_clients(address, any_interface, std::nullopt); !opened) return opened;
  }
  for (std::uint32_t number = 0; number < named.size(); ++number) {
    const auto opened = open_for_clients(named[number].address, any_interface, number);
    if (!opened) return fail("listeners.{}.address: {}", number, opened.error().message);
  }
  return {};
}

Result<> ListenerSet::open_for_clients(std::string_view address, bool any_interface, ListenerNumber number) {
  auto opened = open_address(address, any_interface);
  if (!opened) return failure_of(opened);
  for (Listener& listener : *opened) for_clients_.push_back({std::move(listener), number});
  return {};
}

Result<> ListenerSet::open_for_launchers(const std::string& path) {
  const bool has_scheme = path.starts_with(systemd_prefix) || path.starts_with("unix:");
  auto opened = open_address(has_scheme ? path : "unix:" + path, /*any_interface=*/false);
  if (!opened) return fail("--control-socket: {}", opened.error().message);
  for_launchers_ = std::move(*opened);
  const auto is_tcp = [](const Listener& listener) { return listener.endpoint.has_value(); };
  return std::ranges::any_of(for_launchers_, is_tcp) ? fail("--control-socket: must be a Unix socket") : Result<>();
}

// One name of systemd's may stand for several sockets.
Result<std::vector<Listener>> ListenerSet::open_address(std::string_view address, bool any_interface) {
  std::vector<Listener> listeners;
  if (!address.starts_with(systemd_prefix)) {
    auto listener = Listener::open(address, any_interface);
    if (!listener) return failure_of(listener);
    listeners.push_back(std::move(*listener));
    return listeners;
  }
  for (auto& socket : activated_) {
    if (socket.name == address.substr(systemd_prefix.size())) listeners.push_back(std::move(socket.listener));
  }
  std::erase_if(activated_, [](const auto& socket) { return !socket.listener.socket; });
  if (listeners.empty()) return fail("cannot listen on {}: systemd passed no socket of that name", address);
  return listeners;
}

std::vector<Endpoint> ListenerSet::endpoints() const {
  std::vector<Endpoint> all;
  const auto add = [&](const Listener& listener) {
    if (listener.endpoint) all.push_back(*listener.endpoint);
  };
  for (const Entry& entry : for_clients_) add(entry.listener);
  for (const Listener& listener : for_metrics_) add(listener);
  return all;
}

}  // namespace srt
