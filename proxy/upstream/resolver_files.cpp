#include "proxy/upstream/resolver_files.hpp"

#include <utility>

#include "base/text.hpp"
#include "policy/host.hpp"
#include "policy/ip_address.hpp"

namespace srt {

constexpr std::size_t max_name_servers = 16;

ResolvConf parse_resolv_conf(std::string_view text) {
  ResolvConf found;
  while (!text.empty() && found.servers.size() < max_name_servers) {
    const bool is_ended = text.contains('\n');
    std::string_view line = take_until(text, '\n');
    line = line.substr(0, line.find_first_of("#;"));
    if (take_word(line) != "nameserver") continue;
    const std::string_view server = take_word(line);
    if (IpAddress::parse(server.substr(0, server.find('%')))) found.servers.emplace_back(server);
    found.looks_whole = is_ended && !found.servers.empty();
  }
  return found;
}

void NameServers::follow(const std::shared_ptr<const ResolvConf>& file, Duration now) {
  if (std::exchange(file_, file) != file) changed_at_ = now;
  being_rewritten_ = !file->looks_whole && now < changed_at_ + max_rewrite_time;
  if (!file->servers.empty() && (!being_rewritten_ || list_.empty())) list_ = file->servers;
}

HostsTable parse_hosts(std::string_view text) {
  HostsTable table;
  while (!text.empty()) {
    std::string_view line = take_until(text, '\n');
    line = line.substr(0, line.find('#'));
    const auto address = IpAddress::parse(take_word(line));
    while (address && !line.empty()) {
      const auto name = Host::parse(take_word(line));
      if (!name) continue;
      auto& addresses = table[name->text()];
      if (std::ranges::count(addresses, *address) == 0) addresses.push_back(*address);
    }
  }
  return table;
}

}  // namespace srt
