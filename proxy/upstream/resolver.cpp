#include "proxy/upstream/resolver.hpp"

#include <sys/socket.h>

#include "proxy/io/timer.hpp"

namespace srt {
namespace {

constexpr std::size_t max_cached_names = 4096;
constexpr std::size_t max_open_lookups = 2048;
constexpr std::size_t max_hosts_file = 64 * mib;
constexpr std::size_t max_resolv_conf = 1 * mib;
constexpr Duration patience_with_file = 500ms;
constexpr Duration max_lifetime = 5min;
constexpr Duration failure_lifetime = 1s;
constexpr int max_times_asked = 3;

std::optional<HostsTable> hosts_in(const Result<std::string>& text) {
  return text ? std::optional(parse_hosts(*text)) : std::nullopt;
}
ResolvConf servers_in(const Result<std::string>& text) { return parse_resolv_conf(text.value_or("")); }

std::shared_ptr<Lookup> known(std::vector<IpAddress> addresses) {
  auto lookup = std::make_shared<Lookup>();
  lookup->addresses = std::move(addresses);
  return lookup;
}

void add_answer(Lookup& lookup, int family, const DnsClient::Answer& answer, Duration now) {
  (family == AF_INET ? lookup.awaiting_v4 : lookup.awaiting_v6) = false;
  lookup.addresses.insert(lookup.addresses.end(), answer.addresses.begin(), answer.addresses.end());
  if (!answer.addresses.empty()) lookup.expiry = std::min(lookup.expiry, now + std::min(answer.lifetime, max_lifetime));
  if (answer.failed || (lookup.complete() && lookup.addresses.empty())) {
    lookup.expiry = std::min(lookup.expiry, now + failure_lifetime);
  }
  lookup.changed.notify();
}

}  // namespace

ResolverFiles::ResolverFiles()
    : hosts(std::make_shared<LiveFile<std::optional<HostsTable>>>("/etc/hosts", max_hosts_file, hosts_in)),
      resolv_conf(std::make_shared<LiveFile<ResolvConf>>("/etc/resolv.conf", max_resolv_conf, servers_in)) {}

Resolver::Resolver(Loop& loop, UpstreamMeter& meter, ResolverFiles files)
    : loop_(loop),
      meter_(meter),
      files_(std::move(files)),
      hosts_(std::make_shared<std::optional<HostsTable>>(std::in_place)),
      cache_(max_cached_names),
      second_tries_(loop) {
  follow_files();
}

Task<> Resolver::refresh_files() {
  const Duration began = loop_.now();
  co_await files_.hosts->refresh(loop_, patience_with_file);
  co_await files_.resolv_conf->refresh(loop_, patience_with_file);
  follow_files();
  if (loop_.now() >= began + patience_with_file) next_refresh_ += 10s;  // Or every lookup would wait for that file.
}

void Resolver::follow_files() {
  if (auto hosts = files_.hosts->latest(); *hosts) hosts_ = std::move(hosts);
  name_servers_.follow(files_.resolv_conf->latest(), loop_.now());
  std::erase_if(retired_, [](const auto& client) { return client->idle(); });
  next_refresh_ = loop_.now() + 1s;
}

std::shared_ptr<Lookup> Resolver::look_up(const Host& host, std::uint64_t account) {
  using enum UpstreamMeter::Source;
  if (host.address()) return known({*host.address()});
  if (const auto listed = (*hosts_)->find(host.text()); listed != (*hosts_)->end()) {
    meter_.count_lookup(hosts);
    return known(listed->second);
  }
  if (host.is_localhost_name()) {
    meter_.count_lookup(hosts);
    return known({*IpAddress::parse("127.0.0.1"), *IpAddress::parse("::1")});
  }
  if (!prepare_dns()) return known({});
  if (const auto* cached = cache_.find(host.text()); cached != nullptr && loop_.now() < (*cached)->expiry) {
    meter_.count_lookup((*cached)->complete() ? cache : merged);
    return *cached;
  }
  if (!may_ask(account)) return nullptr;

  forget_expired();
  meter_.count_lookup(query);
  auto lookup = cache_.put(host.text(), std::make_shared<Lookup>());
  lookup->awaiting_v4 = lookup->awaiting_v6 = true;
  begin(host.text(), lookup, account);
  return lookup;
}

// Left alone, names that are never asked for again would fill the cache and push out live ones.
void Resolver::forget_expired() {
  const Duration now = loop_.now();
  if (now < next_sweep_) return;
  next_sweep_ = now + failure_lifetime;
  cache_.erase_if([&](const auto& lookup) { return lookup->expiry <= now; });
}

bool Resolver::prepare_dns() {
  if (dns_ && dns_->servers() != name_servers_.list()) {
    retired_.push_back(std::move(dns_));
    cache_.clear();
  }
  if (!dns_) dns_ = DnsClient::create(loop_, name_servers_.list()).value_or(nullptr);
  return dns_ != nullptr;
}

// A workload gets at most half of what the others leave, so there is some for the next.
bool Resolver::may_ask(std::uint64_t account) const {
  const auto share = shares_.find(account);
  return (share != shares_.end() ? share->second : 0) < max_open_lookups - open_lookups_;
}

void Resolver::begin(const std::string& name, const std::shared_ptr<Lookup>& lookup, std::uint64_t account) {
  const Shares::iterator share = shares_.emplace(account, 0).first;
  ++share->second;
  ++open_lookups_;
  for (const int family : {AF_INET6, AF_INET}) ask({name, family, lookup, share});
}

void Resolver::ask(Query query) {
  ++query.times_asked;
  dns_->ask(query.name, query.family, [this, query, asked = dns_.get()](const DnsClient::Answer& answer) {
    if (!answer.failed || query.times_asked == max_times_asked) return finish(query, answer);
    second_tries_.spawn(ask_any_new_servers(query, asked->servers()));
  });
}

// Servers often fail because they have just been replaced.
Task<> Resolver::ask_any_new_servers(Query query, std::vector<std::string> failed_servers) {
  constexpr Duration between_looks = 100ms;
  const Duration deadline = loop_.now() + NameServers::max_rewrite_time + between_looks;

  co_await refresh_files();
  while (name_servers_.list() == failed_servers && name_servers_.being_rewritten() && loop_.now() < deadline) {
    co_await sleep_for(loop_, between_looks);
    co_await refresh_files();
  }
  if (name_servers_.list() != failed_servers && prepare_dns()) {
    ask(std::move(query));
  } else {
    finish(query, {.failed = true});
  }
}

void Resolver::finish(const Query& query, const DnsClient::Answer& answer) {
  add_answer(*query.lookup, query.family, answer, loop_.now());
  if (!query.lookup->complete()) return;
  --open_lookups_;
  if (--query.share->second == 0) shares_.erase(query.share);
  meter_.time_query(query.stopwatch.elapsed());
}

}  // namespace srt
