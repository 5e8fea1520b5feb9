#include "proxy/upstream/name_servers.hpp"

#include "base/fd.hpp"
#include "base/text.hpp"
#include "policy/ip_address.hpp"

namespace srt {

constexpr std::size_t max_resolv_conf = 1 * mib;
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

void NameServers::refresh(Duration now) {
  if (file_.changed_now()) {
    changed_at_ = now;
  } else if (whole_) {
    return;
  }
  ResolvConf found = parse_resolv_conf(read_regular_file(file_.path(), max_resolv_conf).value_or(""));
  whole_ = found.looks_whole;
  being_rewritten_ = !whole_ && now < changed_at_ + max_rewrite_time;
  if (!found.servers.empty() && (!being_rewritten_ || list_.empty())) list_ = std::move(found.servers);
}

}  // namespace srt
