#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/text.hpp"
#include "policy/ip_address.hpp"

namespace srt {

// Canonical name to addresses, in the order of the file.
using HostsTable = std::unordered_map<std::string, std::vector<IpAddress>, TextHash, std::equal_to<>>;

// Reads hosts(5). c-ares would read the whole file again, blocking, for every lookup.
[[nodiscard]] HostsTable parse_hosts(std::string_view text);

}  // namespace srt
