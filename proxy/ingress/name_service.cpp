#include "proxy/ingress/name_service.hpp"

#include "base/text.hpp"

namespace srt {
namespace {

constexpr Duration length_of_a_lookup = 1s;

// Records about a service, such as the SRV and TXT that gRPC asks for, are kept under its host's name.
std::string_view host_concerned(const dns::Query& query) {
  std::string_view name = query.name;
  if (query.type == dns::Type::a || query.type == dns::Type::aaaa) return name;
  while (name.starts_with('_') && name.contains('.')) take_until(name, '.');
  return name;
}

// Resolvers ask about addresses on their own account, and nobody is trying to get anywhere.
bool is_about_an_address(const Host& host) {
  return host.address() || host.text().ends_with(".in-addr.arpa") || host.text().ends_with(".ip6.arpa");
}

}  // namespace

NameService::Answer NameService::answer(std::string_view message, const Asker& asker, WallTime now) {
  auto query = dns::parse_query(message);
  if (!query) return {std::move(query.error())};
  OrRefusal<std::string> reply = reply_to(*query, asker, now);
  if (reply) return {std::move(*reply)};
  const bool may_pass = reply.error().cause == Cause::name_limit;  // So no client should remember it.
  Answer refused{may_pass ? dns::reply_to(*query, dns::Code::server_failure)
                          : dns::refusal_of(*query, reply.error().reason)};
  if (std::string name = lowered(host_concerned(*query)); is_news(asker, name, now)) {
    refused.refusal = std::move(reply.error());
    refused.refused_name = std::move(name);
  }
  return refused;
}

OrRefusal<std::string> NameService::reply_to(const dns::Query& query, const Asker& asker, WallTime now) {
  const auto found = [&](std::optional<IpAddress> address) {
    return dns::reply_to(query, dns::Code::no_error, address);
  };
  if (query.name.empty()) return found(std::nullopt);
  const auto host = Host::parse(host_concerned(query));
  if (!host) return refuse(Cause::malformed_host, "malformed host");
  if (is_about_an_address(*host)) return dns::reply_to(query, dns::Code::no_such_name);
  if (host->is_localhost_name()) return found(IpAddress::parse(query.type == dns::Type::aaaa ? "::1" : "127.0.0.1"));
  if (host == machine_name_) return found(IpAddress::parse("127.0.0.1"));
  if (auto judged = judge(*host, asker.workload); !judged) return failure_of(judged);
  const bool is_v4 = query.type == dns::Type::a;
  if (!is_v4 && (query.type != dns::Type::aaaa || !asker.takes_ipv6)) return found(std::nullopt);
  const auto address = asker.names.address_of(host->text(), asker.workload.policy()->synthetic_ranges(), is_v4, now);
  if (!address) return refuse(Cause::name_limit, "too many names have been used in the last hour", "syntheticRange");
  return found(address);
}

OrRefusal<> NameService::judge(const Host& host, const Workload& workload) const {
  if (workload.serves_ca_at(host.text())) return {};
  OrRefusal<> judged = workload.policy()->judge_name(host);
  const Question* question = judged ? nullptr : judged.error().question.get();
  return question != nullptr && prospect_ && prospect_(host, *question) ? OrRefusal<>() : judged;
}

bool NameService::is_news(const Asker& asker, std::string_view refused_name, WallTime now) {
  const std::string key = fmt::format("{} {}", asker.workload.account().id, refused_name);
  const WallTime* last = last_refused_.find(key);
  if (last != nullptr && now >= *last && now < *last + length_of_a_lookup) return false;
  last_refused_.put(key, now);
  return true;
}

OrRefusal<std::string> host_at(const IpAddress& address, NameTable* names, const NetworkPolicy& policy) {
  if (auto name = names != nullptr ? names->name_at(address, wall_time()) : std::nullopt) return std::move(*name);
  if (!policy.synthetic_ranges().contain(address)) return address.text();
  return refuse(Cause::not_listed, "no name has this address; look the name up again");
}

}  // namespace srt
