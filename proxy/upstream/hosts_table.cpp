#include "proxy/upstream/hosts_table.hpp"

#include "policy/host.hpp"

namespace srt {
namespace {

std::string_view take_word(std::string_view& line) {
  constexpr std::string_view blanks = " \t\r";
  line = trimmed(line, blanks);
  const auto word = line.substr(0, line.find_first_of(blanks));
  line.remove_prefix(word.size());
  return word;
}

}  // namespace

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
  table.try_emplace("localhost", std::vector{*IpAddress::parse("127.0.0.1"), *IpAddress::parse("::1")});
  return table;
}

}  // namespace srt
