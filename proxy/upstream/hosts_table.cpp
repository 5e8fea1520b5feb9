#include "proxy/upstream/hosts_table.hpp"

#include "policy/host.hpp"

namespace srt {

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
