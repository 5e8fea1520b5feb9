#include "proxy/server/listener_set.hpp"

#include "proxy/record/log.hpp"

namespace srt {

constexpr std::string_view systemd_prefix = "systemd:";
constexpr std::string_view inherited_address = "inherited";

Result<ListenerSet> ListenerSet::inherit(const Options& options) {
  ListenerSet set;
  for (const int fd : options.listen_fds) {
    auto listener = Listener::adopt(Fd(fd));
    if (!listener) return fail("--listen-fd: {}", listener.error().message);
    set.note(std::string(inherited_address), *listener);
    set.for_clients_.push_back({std::move(*listener)});
  }
  if (!set.for_clients_.empty()) return set;
  auto activated = systemd::take_sockets();
  if (!activated) return failure_of(activated);
  set.activated_ = std::move(*activated);
  return set;
}

Result<> ListenerSet::take_over(std::string address, Fd socket) {
  auto listener = Listener::take_over(address, std::move(socket));
  if (!listener) return failure_of(listener);
  if (address == inherited_address) {
    note(std::move(address), *listener);
    for_clients_.push_back({std::move(*listener)});
  } else if (address.starts_with(systemd_prefix)) {
    activated_.push_back({address.substr(systemd_prefix.size()), std::move(*listener)});
  } else {
    taken_over_.emplace(std::move(address), std::move(*listener));
  }
  return {};
}

void ListenerSet::note(std::string address, const Listener& listener) {
  opened_.emplace_back(std::move(address), listener.socket.get());
  if (listener.endpoint) endpoints_.push_back(*listener.endpoint);
}

void ListenerSet::own_files(bool are_ours) {
  const auto own = [&](const Listener& listener) {
    if (listener.file) listener.file->set_ours(are_ours);
  };
  for (const auto* entries : {&for_clients_, &for_administrators_})
    std::ranges::for_each(*entries, own, &Entry::listener);
  for (const auto* listeners : {&for_metrics_, &for_launchers_}) std::ranges::for_each(*listeners, own);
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
    auto opened = open_unix("--control-socket", *options.control_socket, /*for_owner_alone=*/false);
    if (!opened) return failure_of(opened);
    for_launchers_ = std::move(*opened);
  }
  if (options.admin_socket) {
    auto opened = open_unix("--admin-socket", *options.admin_socket, /*for_owner_alone=*/true);
    if (!opened) return failure_of(opened);
    for (Listener& listener : *opened) for_administrators_.push_back({std::move(listener)});
  }
  taken_over_.clear();
  // Such a socket would have none of the TLS or the PROXY protocol that the settings give the others.
  if (!named.empty() && !activated_.empty()) {
    return fail("no entry of listeners has the address {}{}", systemd_prefix, activated_.front().name);
  }
  for (auto& socket : std::exchange(activated_, {})) {
    note(std::string(systemd_prefix) + socket.name, socket.listener);
    for_clients_.push_back({std::move(socket.listener)});
  }
  if (for_clients_.empty() && for_launchers_.empty() && for_gateway_.empty()) {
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
  const auto warn = [](const Listener& listener) {
    if (!listener.endpoint || listener.endpoint->address.is_loopback()) return;
    Log::announce("warning: whoever can reach {} can use it, without a login", listener.name);
  };
  std::ranges::for_each(for_clients_, warn, &Entry::listener);
  std::ranges::for_each(for_gateway_, warn, &GatewayPorts::Port::listener);
}

Result<> ListenerSet::open_all_for_clients(const Options& options, const std::vector<ListenerSettings>& named,
                                           bool any_interface) {
  if (!options.listen_fds.empty() && !options.listen.empty()) {
    Log::announce("warning: --listen has no effect beside --listen-fd");
  }
  for (const std::string& address : options.listen_fds.empty() ? options.listen : std::vector<std::string>()) {
    if (auto opened = open_into(for_clients_, address, any_interface, std::nullopt); !opened) return opened;
  }
  for (std::uint32_t number = 0; number < named.size(); ++number) {
    const bool is_for_admin = named[number].administrators.has_value();
    const auto opened = named[number].is_gateway || named[number].is_for_dns
                            ? open_for_gateway(named[number], number, any_interface)
                            : open_into(is_for_admin ? for_administrators_ : for_clients_, named[number].address,
                                        any_interface || is_for_admin, number);
    if (!opened) return fail("listeners.{}.address: {}", number, opened.error().message);
  }
  return {};
}

Result<> ListenerSet::open_for_gateway(const ListenerSettings& settings, std::uint32_t number, bool any_interface) {
  using enum GatewayPorts::Use;
  auto streams = open_address(settings.address, any_interface);
  if (!streams) return failure_of(streams);
  const Endpoint endpoint = *streams->front().endpoint;
  for_gateway_.push_back({std::move(streams->front()), number, settings.is_gateway ? connections : dns_streams});
  if (settings.is_gateway) return {};
  const std::string address = "udp:" + endpoint.text();
  auto had = taken_over_.extract(address);
  auto datagrams = had ? std::move(had.mapped()) : Listener::open_datagrams(endpoint);
  if (!datagrams) return failure_of(datagrams);
  note(address, *datagrams);
  for_gateway_.push_back({std::move(*datagrams), number, dns_datagrams});
  return {};
}

Result<> ListenerSet::open_into(std::vector<Entry>& entries, std::string_view address, bool any_interface,
                                ListenerNumber number) {
  auto opened = open_address(address, any_interface);
  if (!opened) return failure_of(opened);
  for (Listener& listener : *opened) entries.push_back({std::move(listener), number});
  return {};
}

Result<std::vector<Listener>> ListenerSet::open_unix(std::string_view flag, const std::string& path,
                                                     bool for_owner_alone) {
  const bool has_scheme = path.starts_with(systemd_prefix) || path.starts_with("unix:");
  auto opened = open_address(has_scheme ? path : "unix:" + path, /*any_interface=*/false, for_owner_alone);
  if (!opened) return fail("{}: {}", flag, opened.error().message);
  const auto is_tcp = [](const Listener& listener) { return listener.endpoint.has_value(); };
  if (std::ranges::any_of(*opened, is_tcp)) return fail("{}: must be a Unix socket", flag);
  return opened;
}

// One name of systemd's may stand for several sockets.
Result<std::vector<Listener>> ListenerSet::open_address(std::string_view address, bool any_interface,
                                                        bool for_owner_alone) {
  std::vector<Listener> listeners;
  if (!address.starts_with(systemd_prefix)) {
    const auto [had, end] = taken_over_.equal_range(address);
    const bool was_remote = had != end && had->second.endpoint && !had->second.endpoint->address.is_loopback();
    auto listener = had != end && (any_interface || !was_remote)
                        ? std::move(taken_over_.extract(had).mapped())
                        : Listener::open(address, any_interface, for_owner_alone);
    if (!listener) return failure_of(listener);
    note(std::string(address), *listener);
    listeners.push_back(std::move(*listener));
    return listeners;
  }
  for (auto& socket : activated_) {
    if (socket.name == address.substr(systemd_prefix.size())) listeners.push_back(std::move(socket.listener));
  }
  std::erase_if(activated_, [](const auto& socket) { return !socket.listener.socket; });
  if (listeners.empty()) return fail("cannot listen on {}: systemd passed no socket of that name", address);
  for (const Listener& listener : listeners) note(std::string(address), listener);
  return listeners;
}

}  // namespace srt
