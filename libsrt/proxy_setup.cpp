#include "libsrt/proxy_setup.hpp"

#include <fcntl.h>

#include <array>

#include "base/text.hpp"
#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/host_files.hpp"
#include "launcher/plan/mitm_socket.hpp"
#include "launcher/plan/proxy_plan.hpp"
#include "launcher/plan/proxy_settings.hpp"

namespace srt::library {
namespace {

using Reach = launcher::MitmSocket::Reach;

constexpr int max_commands = 4096;
constexpr int channel_fd = Subprocess::first_passed_fd;
constexpr int pinned_socket_fd = channel_fd + 1;

// It gets no other, since an update or an override may yet declare any of them a secret.
bool is_for_proxy(std::string_view variable) {
  constexpr std::array beginnings{
      "http_proxy=",   "https_proxy=",    "no_proxy=",           "NODE_EXTRA_CA_CERTS=", "SSL_CERT_",
      "OPENSSL_",      "CURL_CA_BUNDLE=", "REQUESTS_CA_BUNDLE=", "RES_OPTIONS=",         "LD_LIBRARY_PATH=",
      "ASAN_OPTIONS=", "UBSAN_OPTIONS=",  "TSAN_OPTIONS="};
  return std::ranges::any_of(beginnings, [&](const char* each) { return starts_with_ignoring_case(variable, each); });
}

}  // namespace

ProxySetup::ProxySetup(launcher::Plan first, const NetworkSettings& network) : first_(std::move(first)) {
  first_.environment.clear();
  std::erase_if(first_.proxy.environment, std::not_fn(is_for_proxy));
  if (!network.mitm_proxy) return;
  first_socket_ = network.mitm_proxy->socket_path;
  const auto& [path, reach] = *first_.proxy.mitm_socket;
  if (reach == Reach::pinned) pinned_socket_ = launcher::open_without_links(AT_FDCWD, path, O_PATH);
}

Result<std::unique_ptr<Subprocess>> ProxySetup::start(const Fd& channel, const std::string& control_socket) const {
  std::vector<int> passed{channel.get()};
  if (pinned_socket_) passed.push_back(pinned_socket_.get());
  return Subprocess::start(
      {first_.proxy.program, "--host-fd", std::to_string(channel_fd), "--control-socket", control_socket},
      first_.proxy.environment, passed);
}

json::Value ProxySetup::settings_for(const Terms& terms, const launcher::Caller& host, Warnings& warnings) const {
  std::string route(launcher::no_socket);
  if (const auto& mitm = terms.effective.settings.network.mitm_proxy) {
    // The rest holds even if the socket is refused, since it may take permissions away.
    if (auto found = route_to(mitm->socket_path, terms, host)) {
      route = std::move(*found);
    } else {
      warnings.push_back("the domains of mitmProxy are out of reach: its socketPath " + found.error().message);
    }
  }
  json::Value settings = launcher::replacement_settings(terms.effective.document, route);
  settings.get<json::Object>()->push_back({"limits", json::Object{{"attachmentsPerUser", max_commands}}});
  return settings;
}

Result<std::string> ProxySetup::route_to(const std::string& socket, const Terms& terms,
                                         const launcher::Caller& host) const {
  if (socket == first_socket_) {
    if (pinned_socket_) return launcher::link_to(pinned_socket_fd);
    if (first_.proxy.mitm_socket->reach == Reach::by_name) return socket;
    return fail("is where a command can write, and led to no trusted socket when the proxy started");
  }
  // Commands of the first terms may still be running.
  const launcher::HostFiles files;
  if (auto vetted = launcher::vet_late_socket(socket, first_, files); !vetted) return vetted;
  auto plan = terms.plan(host);
  return plan ? launcher::vet_late_socket(socket, *plan, files) : fail("cannot be examined: {}", plan.error().message);
}

}  // namespace srt::library
