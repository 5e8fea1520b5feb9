#pragma once

#include <list>
#include <map>
#include <memory>
#include <vector>

#include "base/lru_cache.hpp"
#include "policy/host.hpp"
#include "proxy/io/live_file.hpp"
#include "proxy/io/loop.hpp"
#include "proxy/upstream/dns_client.hpp"
#include "proxy/upstream/meter.hpp"
#include "proxy/upstream/resolver_files.hpp"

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

// All workers share these. Making them blocks.
struct ResolverFiles {
  ResolverFiles();

  std::shared_ptr<LiveFile<std::optional<HostsTable>>> hosts;  // Empty if it cannot be read.
  std::shared_ptr<LiveFile<ResolvConf>> resolv_conf;
};

// The hosts file, then loopback for the names under localhost, then a cache, then DNS. Those who ask for a name at the
// same time share one lookup.
class Resolver {
 public:
  Resolver(Loop& loop, UpstreamMeter& meter, ResolverFiles files);

  // Before a lookup, refresh the files if that is due. One that hangs stays as it was.
  [[nodiscard]] bool refresh_is_due() const { return loop_.now() >= next_refresh_; }
  Task<> refresh_files();

  // A query counts against `account` until it is answered, even if nobody waits for it any more. Null if that
  // account has too many under way.
  [[nodiscard]] std::shared_ptr<Lookup> look_up(const Host& host, std::uint64_t account);

  [[nodiscard]] bool hosts_file_has(const Host& name) const { return (*hosts_)->contains(name.text()); }

 private:
  using Shares = std::map<std::uint64_t, std::size_t>;

  // One half of a lookup.
  struct Query {
    std::string name;
    int family;
    std::shared_ptr<Lookup> lookup;
    Shares::iterator share;
    Stopwatch stopwatch;
    int times_asked = 0;
  };

  void follow_files();
  void forget_expired();

  [[nodiscard]] bool prepare_dns();
  [[nodiscard]] bool may_ask(std::uint64_t account) const;
  void begin(const std::string& name, const std::shared_ptr<Lookup>& lookup, std::uint64_t account);
  void ask(Query query);
  Task<> ask_any_new_servers(Query query, std::vector<std::string> failed_servers);
  void finish(const Query& query, const DnsClient::Answer& answer);

  Loop& loop_;
  UpstreamMeter& meter_;
  ResolverFiles files_;
  Duration next_refresh_{};
  NameServers name_servers_;
  std::shared_ptr<const std::optional<HostsTable>> hosts_;
  LruCache<std::shared_ptr<Lookup>> cache_;
  Duration next_sweep_{};
  std::size_t open_lookups_ = 0;
  Shares shares_;  // Of those, by account.
  std::unique_ptr<DnsClient> dns_;
  std::list<std::unique_ptr<DnsClient>> retired_;  // Of earlier servers, until their questions have been answered.
  JobSet second_tries_;
};

}  // namespace srt
