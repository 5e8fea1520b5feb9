#include <array>
#include <utility>

#include "launcher/plan/plan.hpp"
#include "policy/settings/report.hpp"

namespace srt::launcher {
namespace {

std::string describe_proxy(const ProxyPlan& proxy) {
  if (!proxy.shared) return proxy.starts_at_once ? "starts at once" : "starts at the first connection";
  return fmt::format("shared, at {}; {}{}", proxy.shared->socket,
                     proxy.shared->lends_policy ? "its policy applies" : "its policy is the ceiling",
                     proxy.shared->terminates_tls ? ", and it terminates TLS" : "");
}

}  // namespace

std::string plan_line(std::string_view label, std::string_view text) {
  return fmt::format("{:<9} {}", label, schema::printable(text, text.size()));
}

std::vector<std::string> describe(const Plan& plan) {
  constexpr std::array access_names{"hidden", "read-only", "writable", "scratch"};
  constexpr std::array transparency_names{"by the proxy variables only", "transparent, if the kernel can",
                                          "transparent"};
  std::vector<std::string> lines;
  const auto add = [&](std::string_view label, std::string_view text) { lines.push_back(plan_line(label, text)); };
  for (const Region& region : plan.files.regions) {
    add(region.mask ? "masked" : access_names.at(std::to_underlying(region.access)),
        fmt::format("{}  ({})", region.path, region.origin));
  }
  for (const std::string& path : plan.files.pins) add("pinned", path);
  for (const Link& link : plan.files.links) add("link", fmt::format("{} -> {}", link.path, link.target));
  for (const Link& link : plan.files.held_links) add("held", fmt::format("{} -> {}", link.path, link.target));
  for (const StandIn& stand_in : plan.files.stand_ins) add("stand-in", stand_in.path);
  for (const std::string& path : plan.unix_sockets) add("socket", path);
  if (plan.any_unix_socket) add("socket", "every one of the host's  (allowAllUnixSockets)");
  const NetworkPlan& network = plan.network;
  const bool is_off = network.transparency == NetworkPlan::Transparency::off;
  for (const ReplacedFile& file : is_off ? network.relay_files : network.resolver_files) add("replaced", file.path);
  for (const std::uint16_t port : network.local_ports) add("local", std::to_string(port));
  for (const auto& [on_host, inside] : network.published) add("published", fmt::format("{} -> {}", on_host, inside));
  add("network", transparency_names.at(std::to_underlying(network.transparency)));
  add("proxy", describe_proxy(plan.proxy));
  return lines;
}

}  // namespace srt::launcher
