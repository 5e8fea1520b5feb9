#pragma once

#include <list>
#include <map>
#include <memory>
#include <vector>

#include "base/lru_cache.hpp"
#include "policy/host.hpp"
#include "proxy/io/loop.hpp"
#include "proxy/io/watched_file.hpp"
#include "proxy/observe/metrics.hpp"
#include "proxy/upstream/dns_client.hpp"
#include "proxy/upstream/hosts_table.hpp"
#include "proxy/upstream/name_servers.hpp"

namespace srt {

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

// The hosts file, then loopback for the names under localhost, then a cache, then DNS. Those who ask for a name at the
// same time share one lookup.
class Resolver {
 public:
  Resolver(Loop& loop, Metrics& metrics);

  // A query counts against `workload` until it is answered, even if nobody waits for it any more.
  [[nodiscard]] std::shared_ptr<Lookup> look_up(const Host& host, std::string_view workload);

 private:
  using Shares = std::map<std::string, std::size_t, std::less<>>;

  // One half of a lookup.
  struct Question {
    std::string name;
    int family;
    std::shared_ptr<Lookup> lookup;
    Shares::iterator share;
    Stopwatch stopwatch;
    int times_asked = 0;
  };

  void reload_hosts();
  void forget_expired();
  void follow_name_servers();
  [[nodiscard]] bool prepare_dns();
  [[nodiscard]] bool may_ask(std::string_view workload) const;
  void begin(const std::string& name, const std::shared_ptr<Lookup>& lookup, std::string_view workload);
  void ask(Question question);
  Task<> ask_any_new_servers(Question question, std::vector<std::string> failed_servers);
  void finish(const Question& question, const DnsClient::Answer& answer);

  Loop& loop_;
  Metrics& metrics_;
  WatchedFile hosts_file_{"/etc/hosts"};
  NameServers name_servers_{"/etc/resolv.conf"};
  Duration next_look_at_servers_{};
  HostsTable hosts_;
  LruCache<std::shared_ptr<Lookup>> cache_;
  Duration next_sweep_{};
  std::size_t open_lookups_ = 0;
  Shares shares_;  // Of those, by workload.
  std::unique_ptr<DnsClient> dns_;
  std::list<std::unique_ptr<DnsClient>> retired_;  // Of earlier servers, until their questions have been answered.
  JobSet second_tries_;
};

}  // namespace srt
