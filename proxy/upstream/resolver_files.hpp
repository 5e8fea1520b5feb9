#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/text.hpp"
#include "policy/ip_address.hpp"
#include "proxy/io/limits.hpp"

namespace srt {

// Canonical name to addresses, in the order of the file.
using HostsTable = std::unordered_map<std::string, std::vector<IpAddress>, TextHash, std::equal_to<>>;

// Reads hosts(5). c-ares would read the whole file again, blocking, for every lookup.
[[nodiscard]] HostsTable parse_hosts(std::string_view text);

struct ResolvConf {
  std::vector<std::string> servers;  // Addresses, each perhaps with `%` and an interface.
  bool looks_whole = false;          // It names a server, and does not end in the middle of naming one.
};

[[nodiscard]] ResolvConf parse_resolv_conf(std::string_view text);

// The servers of resolv.conf. Programs rewrite that file in place, so for a moment it may be absent, empty or cut
// short.
class NameServers {
 public:
  static constexpr Duration max_rewrite_time = 3s;

  void follow(const std::shared_ptr<const ResolvConf>& file, Duration now);

  // The last that the file was trusted to name. Empty if it never named any.
  [[nodiscard]] const std::vector<std::string>& list() const { return list_; }
  [[nodiscard]] bool being_rewritten() const { return being_rewritten_; }

 private:
  std::shared_ptr<const ResolvConf> file_;
  std::vector<std::string> list_;
  Duration changed_at_{};
  bool being_rewritten_ = false;
};

}  // namespace srt
