#include "proxy/upstream/resolver.hpp"

#include <sys/socket.h>

#include "base/fd.hpp"
#include "proxy/upstream/dns_client.hpp"

namespace srt {
namespace {

constexpr std::size_t max_cached_names = 4096;
constexpr std::size_t max_open_questions = 2048;
constexpr std::size_t max_hosts_file = 64 * mib;
constexpr Duration max_lifetime = 5min;
constexpr Duration failure_lifetime = 1s;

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

Resolver::Resolver(Loop& loop, Metrics& metrics) : loop_(loop), metrics_(metrics), cache_(max_cached_names) {
  reload_hosts();
}

Resolver::~Resolver() = default;

std::shared_ptr<Lookup> Resolver::look_up(const Host& host) {
  if (host.address()) return known({*host.address()});

  reload_hosts();
  if (const auto listed = hosts_.find(host.text()); listed != hosts_.end()) {
    metrics_.lookups_from_hosts->Increment();
    return known(listed->second);
  }
  if (const auto* cached = cache_.find(host.text()); cached != nullptr && loop_.now() < (*cached)->expiry) {
    ((*cached)->complete() ? metrics_.lookups_from_cache : metrics_.lookups_merged)->Increment();
    return *cached;
  }
  if (!prepare_dns()) return known({});

  metrics_.lookups_queried->Increment();
  auto lookup = cache_.put(host.text(), std::make_shared<Lookup>());
  lookup->awaiting_v4 = lookup->awaiting_v6 = true;
  for (const int family : {AF_INET6, AF_INET}) ask(host.text(), family, lookup);
  return lookup;
}

void Resolver::reload_hosts() {
  if (!hosts_file_.changed(loop_.now())) return;
  if (const auto text = read_file(hosts_file_.path(), max_hosts_file)) {
    hosts_ = parse_hosts(*text);
  } else {
    hosts_file_.try_again_later();
  }
}

bool Resolver::prepare_dns() {
  if (dns_settings_.changed(loop_.now()) && dns_) {
    dns_->cancel();
    dns_.reset();
    cache_.clear();
  }
  if (!dns_) dns_ = DnsClient::create(loop_).value_or(nullptr);
  return dns_ && open_questions_ < max_open_questions;
}

void Resolver::ask(const std::string& name, int family, const std::shared_ptr<Lookup>& lookup) {
  ++open_questions_;
  dns_->ask(name, family, [this, family, lookup, stopwatch = Stopwatch()](const DnsClient::Answer& answer) {
    --open_questions_;
    add_answer(*lookup, family, answer, loop_.now());
    if (lookup->complete()) stopwatch.report_to(metrics_.dns_duration);
  });
}

}  // namespace srt
