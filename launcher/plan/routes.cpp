#include "launcher/plan/routes.hpp"

#include "launcher/plan/describe.hpp"
#include "launcher/plan/environment.hpp"
#include "policy/parent_proxy.hpp"

namespace srt::launcher {
namespace {

class RouteLines {
 public:
  void add_lists(const NetworkSettings& network) {
    for (const HostPattern& host : network.allowed_domains) add("allowed", "{}", host.text);
    add_grants(network.rules.allow_read, "network.allowRead");
    add_grants(network.rules.allow_write, "network.allowWrite");
    for (const HostPattern& host : network.denied_domains) add("denied", "{}", host.text);
  }

  void add_other_proxies(const NetworkSettings& network) {
    if (const auto& port = network.http_proxy_port) {
      add("bypass", "HTTP clients go to the host's port {}, and no list applies  (httpProxyPort)", *port);
    }
    if (const auto& port = network.socks_proxy_port) {
      add("bypass", "SOCKS clients go to the host's port {}, and no list applies  (socksProxyPort)", *port);
    }
    if (!network.mitm_proxy) return;
    for (const HostPattern& host : network.mitm_proxy->domains) {
      add("bypass", "{} goes to {}, and its addresses are not checked  (mitmProxy)", host.text,
          network.mitm_proxy->socket_path);
    }
  }

  void add_parents(const ParentProxySettings& settings, const Environment& environment) {
    const auto parents = Parents::from(
        settings, [&](const char* name) { return std::optional<std::string>(find_variable(environment, name)); });
    if (!parents) return;  // There is no plan then.
    const Destination anywhere{*Host::parse("any.invalid"), 1};
    const char* for_http = settings.http ? "parentProxy.http" : "HTTP_PROXY";
    const ParentProxy* plain = parents->choose(anywhere, Parents::Traffic::plain_http);
    const ParentProxy* tunnels = parents->choose(anywhere, Parents::Traffic::tunnel);
    if (plain != nullptr) add_parent("plain HTTP goes", *plain, for_http);
    if (tunnels == nullptr) return;
    const bool is_the_same = plain != nullptr && url_of(*plain) == url_of(*tunnels);
    add_parent("tunnels go", *tunnels, settings.https ? "parentProxy.https" : is_the_same ? for_http : "HTTPS_PROXY");
  }

  void add_skipped_checks(const NetworkSettings& network, bool has_own_proxy) {
    if (network.tls_terminate && has_own_proxy) {
      for (const HostPattern& host : network.tls_terminate->exclude_domains) {
        add("bypass", "requests to {} are not read  (tlsTerminate.excludeDomains)", host.text);
      }
    }
    if (network.check_server_name == false) {
      add("bypass", "a tunnel to an allowed host may open TLS to any name there  (checkServerName)");
    }
  }

  std::vector<std::string> take() && { return std::move(lines_); }

 private:
  static std::string url_of(const ParentProxy& parent) {
    return fmt::format("{}://{}:{}", parent.secure ? "https" : "http", parent.address.host.url_text(),
                       parent.address.port);
  }

  template <class... Args>
  void add(std::string_view label, fmt::format_string<Args...> format, Args&&... args) {
    lines_.push_back(plan_line(label, fmt::format(format, std::forward<Args>(args)...)));
  }

  void add_grants(const std::vector<GrantEntry>& grants, std::string_view key) {
    for (const GrantEntry& grant : grants) {
      for (const auto& [host, path] : grant.targets) add("allowed", "{}{}  ({})", host.text, path, key);
    }
  }

  void add_parent(std::string_view traffic, const ParentProxy& parent, std::string_view origin) {
    add("bypass", "{} to {}, which resolves names, so their addresses are not checked  ({})", traffic, url_of(parent),
        origin);
  }

  std::vector<std::string> lines_;
};

}  // namespace

std::vector<std::string> describe_routes(const NetworkSettings& network, const Caller& caller) {
  if (caller.shared_proxy && caller.shared_proxy->lends_policy) return {};
  RouteLines lines;
  lines.add_lists(network);
  lines.add_other_proxies(network);
  if (!caller.shared_proxy) lines.add_parents(network.parent_proxy, caller.environment);
  lines.add_skipped_checks(network, !caller.shared_proxy);
  return std::move(lines).take();
}

}  // namespace srt::launcher
