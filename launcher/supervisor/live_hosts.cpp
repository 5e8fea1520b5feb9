#include "launcher/supervisor/live_hosts.hpp"

#include <algorithm>
#include <array>

namespace srt::launcher {
namespace {

constexpr std::size_t max_changed_hosts = 4096;

Result<HostPattern> parse_entry(std::string_view text) {
  return HostPattern::parse_with_ranges(text, HostPattern::Form::denied);
}

HostSet set_of(const std::vector<std::string>& entries) {
  std::vector<HostPattern> patterns;
  for (const std::string& text : entries) {
    if (auto pattern = parse_entry(text)) patterns.push_back(std::move(*pattern));
  }
  return HostSet(std::move(patterns));
}

}  // namespace

Result<> check_no_local_port(const std::string& entry, std::span<const std::uint16_t> local_ports) {
  const HostSet set = set_of({entry});
  for (const std::uint16_t port : local_ports) {
    const auto is_named = [&](const char* host) { return set.match({Host::parse(host).value(), port}) != nullptr; };
    if (std::ranges::any_of(std::array{"localhost", "127.0.0.1", "::1"}, is_named))
      return fail("the proxy now denies it, but allowLocalPorts keeps port {} open until the sandbox ends", port);
  }
  return {};
}

Result<> LiveHosts::apply(const control::HostChange& change) {
  auto host = change.allows ? HostPattern::parse_with_ranges(change.host, HostPattern::Form::host_port)
                            : parse_entry(change.host);
  if (!host) return failure_of(host);
  if (host->kind == HostPattern::Kind::nothing) return fail("no host is spelt so");
  if (added_.size() + withdrawn_.size() >= max_changed_hosts)
    return fail("{} hosts have been changed already", max_changed_hosts);
  if (auto checked = change.allows ? check_not_denied(*host) : Result<>(); !checked) return checked;
  std::erase(added_, change.host);
  std::erase(withdrawn_, change.host);
  (change.allows ? added_ : withdrawn_).push_back(change.host);
  added_set_ = set_of(added_);
  withdrawn_set_ = set_of(withdrawn_);
  return {};
}

Result<> LiveHosts::check_not_denied(const HostPattern& host) const {
  std::vector<std::string> denied = withdrawn_;
  std::erase(denied, host.text);
  for (const json::Value& entry : *settings_.find("network")->find("deniedDomains")->get<json::Array>())
    denied.push_back(*entry.get<std::string>());
  const HostSet set = set_of(denied);
  const auto name = host.kind == HostPattern::Kind::exact ? Host::parse(host.host) : std::nullopt;
  const HostPattern* entry = name ? set.match({*name, host.port}) : nullptr;
  return entry != nullptr ? fail("{} is denied or withdrawn, and that wins", entry->text) : Result<>();
}

json::Value LiveHosts::settings() const {
  json::Value result = settings_;
  auto& network = std::ranges::find(*result.get<json::Object>(), "network", &json::Member::key)->value;
  for (auto& [key, list] : *network.get<json::Object>()) {
    if (key == "allowedDomains") std::ranges::copy(added_, std::back_inserter(*list.get<json::Array>()));
    if (key == "deniedDomains") std::ranges::copy(withdrawn_, std::back_inserter(*list.get<json::Array>()));
  }
  return result;
}

}  // namespace srt::launcher
