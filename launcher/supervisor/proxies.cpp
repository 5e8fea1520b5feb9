#include "launcher/supervisor/proxies.hpp"

#include <fcntl.h>

#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/host_files.hpp"
#include "launcher/linux/report.hpp"
#include "launcher/plan/mitm_socket.hpp"
#include "launcher/plan/proxy_plan.hpp"
#include "launcher/plan/proxy_settings.hpp"

namespace srt::launcher {
namespace {

std::optional<std::string> mitm_socket_in(const json::Value& network) {
  const json::Value* mitm = network.find("mitmProxy");
  const json::Value* path = mitm != nullptr ? mitm->find("socketPath") : nullptr;
  return path != nullptr ? std::optional(*path->get<std::string>()) : std::nullopt;
}

bool is_for_publishing(const ProxySocket& socket) {
  return socket.use.role == control::Role::published || socket.use.role == control::Role::socket_source;
}

}  // namespace

Proxies::Proxies(const Launch& launch, ProxyLink to_shared_proxy, ReportWriter& errors, ViolationReport& violations,
                 Console& console)
    : launch_(launch),
      plan_(launch.plan.proxy),
      errors_(errors),
      mitm_path_(pin_mitm_socket()),
      own_(plan_, launch.debug, mitm_socket_.get(), errors),
      network_(attach_network(std::move(to_shared_proxy), violations, console)) {
  if (!plan_.shared || launch.plan.network.published.empty()) return;
  const auto message = [this] { return message_for_publishing(); };
  publishing_.emplace(Attachment::Terms{message, "no port is published", errors, violations, console}, own_);
}

Attachment Proxies::attach_network(ProxyLink to_shared_proxy, ViolationReport& violations, Console& console) {
  Attachment::Terms terms{[this] { return message_for_network(); }, "the command has no network", errors_, violations,
                          console};
  if (plan_.shared) return {std::move(terms), std::move(to_shared_proxy)};
  return {std::move(terms), own_};
}

control::Attach Proxies::message_for_network() const {
  return {.settings = proxy_settings(launch_.network_settings, plan_, mitm_path_),
          .wants_violations = true,
          .secrets = plan_.secrets,
          .command_id = plan_.shared ? launch_.reporting.command_id.value_or("") : "",
          .inherits = plan_.shared && plan_.shared->lends_policy,
          .ask_timeout_ms = static_cast<std::uint64_t>(std::chrono::milliseconds(launch_.time_to_approve).count())};
}

control::Attach Proxies::message_for_publishing() const {
  return {.settings = json::Object{{"network", json::Object()}}, .wants_violations = launch_.reporting.wanted()};
}

// Returns the path by which the proxy is to dial it. That of a descriptor leads to the same socket for ever.
std::string Proxies::pin_mitm_socket() {
  if (!plan_.mitm_socket) return "";
  const auto& [path, reach] = *plan_.mitm_socket;
  if (reach == MitmSocket::Reach::by_name) return path;
  if (reach == MitmSocket::Reach::pinned) mitm_socket_ = open_without_links(AT_FDCWD, path, O_PATH);
  return mitm_socket_ ? link_to(mitm_socket_.get()) : std::string(no_socket);
}

// The rest of an update holds even if its socket is refused, since it may take permissions away.
std::string Proxies::mitm_socket_for(const json::Value& network) const {
  const auto named = mitm_socket_in(network);
  if (!named || named == mitm_socket_in(launch_.network_settings)) return mitm_path_;
  auto path = vet_late_socket(*named, launch_.plan, HostFiles());
  if (path) return std::move(*path);
  errors_.report(
      fmt::format("--control-fd: the domains of mitmProxy are out of reach: its socketPath {}", path.error().message));
  return std::string(no_socket);
}

void Proxies::listen_on(ProxySockets sockets) {
  ProxySockets for_network;
  ProxySockets for_publishing;
  for (ProxySocket& socket : sockets) {
    (publishing_ && is_for_publishing(socket) ? for_publishing : for_network).push_back(std::move(socket));
  }
  network_.listen_on(std::move(for_network));
  if (publishing_) publishing_->listen_on(std::move(for_publishing));
}

Result<> Proxies::hand_over() { return network_.begin(); }

Result<std::string> Proxies::await_ready() {
  auto ready = network_.await_ready();
  if (!ready) return failure_of(ready);
  for (const std::string& warning : ready->warnings) report_warning(without_controls(warning));
  if (!plan_.termination && !ready->ca_certificate.empty()) {
    return fail("the shared proxy has begun to terminate TLS since this launch was planned; try again");
  }
  if (!publishing_) return std::move(ready->ca_certificate);
  Result<> begun = publishing_->begin();
  if (auto published = begun ? publishing_->await_ready() : failure_of(begun); !published)
    return fail("--publish: {}", published.error().message);
  return std::move(ready->ca_certificate);
}

void Proxies::carry_out(const Console::Order& order) {
  if (const auto* answer = std::get_if<control::Answer>(&order)) return network_.answer(*answer);
  const auto& [settings, cuts, wants_done] = std::get<control::Update>(order);
  network_.update({replacement_settings(settings, mitm_socket_for(*settings.find("network"))), cuts, wants_done});
}

void Proxies::tell_of_write(const Violation& violation) {
  if (plan_.wants_writes()) network_.tell_of(violation);
}

void Proxies::add_interests(std::vector<pollfd>& interests) const {
  network_.add_interests(interests);
  if (publishing_) publishing_->add_interests(interests);
}

void Proxies::attend(std::span<const pollfd> found) {
  found = network_.attend(found);
  if (publishing_) publishing_->attend(found);
}

void Proxies::finish() {
  const bool are_gathered = launch_.wants_violations() || launch_.reporting.command_id;  // By us, or by an embedder.
  if (auto finished = network_.finish(); !finished && are_gathered)
    errors_.report("violations may be missing: " + finished.error().message);
  if (publishing_) std::ignore = publishing_->finish();
}

}  // namespace srt::launcher
