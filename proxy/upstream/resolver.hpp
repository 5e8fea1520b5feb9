#pragma once

#include <map>
#include <memory>
#include <vector>

#include "base/lru_cache.hpp"
#include "policy/host.hpp"
#include "proxy/io/loop.hpp"
#include "proxy/io/watched_file.hpp"
#include "proxy/observe/metrics.hpp"
#include "proxy/upstream/hosts_table.hpp"

namespace srt {

class DnsClient;

// What is known so far of a host's addresses. The two families arrive separately, so that a lost answer for one does
// not hold back the other. None of the addresses has been vetted.
struct Lookup {
  std::vector<IpAddress> addresses;  // Only ever grows.
  bool awaiting_v4 = false;
  bool awaiting_v6 = false;
  Duration expiry = Duration::max();
  Event changed;

  [[nodiscard]] bool complete() const { return !awaiting_v4 && !awaiting_v6; }
};

// The hosts file, then a cache, then DNS. Those who ask for a name at the same time share one lookup.
class Resolver {
 public:
  Resolver(Loop& loop, Metrics& metrics);
  ~Resolver();

  // A query counts against `workload` until it is answered, even if nobody waits for it any more.
  [[nodiscard]] std::shared_ptr<Lookup> look_up(const Host& host, std::string_view workload);

 private:
  using Shares = std::map<std::string, std::size_t, std::less<>>;

  void reload_hosts();
  void forget_expired();
  [[nodiscard]] bool prepare_dns();
  [[nodiscard]] bool may_ask(std::string_view workload) const;
  void ask(const std::string& name, const std::shared_ptr<Lookup>& lookup, std::string_view workload);

  Loop& loop_;
  Metrics& metrics_;
  WatchedFile hosts_file_{"/etc/hosts"};
  WatchedFile dns_settings_{"/etc/resolv.conf"};
  HostsTable hosts_ = parse_hosts("");
  LruCache<std::shared_ptr<Lookup>> cache_;
  Duration next_sweep_{};
  std::size_t open_lookups_ = 0;
  Shares shares_;  // Of those, by workload.
  std::unique_ptr<DnsClient> dns_;
};

}  // namespace srt
