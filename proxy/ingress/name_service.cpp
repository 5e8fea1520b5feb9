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

NameService::Answer NameService::answer(std::string_view message, const NetworkPolicy& policy, Duration now) {
  auto query = dns::parse_query(message);
  if (!query) return {std::move(query.error())};
  OrRefusal<std::string> reply = reply_to(*query, policy);
  if (reply) return {std::move(*reply)};
  Answer refused{dns::refusal_of(*query, reply.error().reason)};
  if (std::string name = lowered(host_concerned(*query)); is_news(name, now)) {
    refused.refusal = std::move(reply.error());
    refused.refused_name = std::move(name);
  }
  return refused;
}

OrRefusal<std::string> NameService::reply_to(const dns::Query& query, const NetworkPolicy& policy) {
  const auto found = [&](std::optional<IpAddress> address) {
    return dns::reply_to(query, dns::Code::no_error, address);
  };
  if (query.name.empty()) return found(std::nullopt);
  const auto host = Host::parse(host_concerned(query));
  if (!host) return refuse(Cause::malformed_host, "malformed host");
  if (is_about_an_address(*host)) return dns::reply_to(query, dns::Code::no_such_name);
  if (host->is_localhost_name()) return found(IpAddress::parse(query.type == dns::Type::aaaa ? "::1" : "127.0.0.1"));
  if (host == machine_name_) return found(IpAddress::parse("127.0.0.1"));
  if (auto judged = policy.judge_name(*host); !judged) {
    const Question* question = judged.error().question.get();
    if (question == nullptr || !prospect_ || !prospect_(*host, *question)) return failure_of(judged);
  }
  return found(query.type == dns::Type::a ? std::optional(table_.address_of(host->text())) : std::nullopt);
}

bool NameService::is_news(std::string_view refused_name, Duration now) {
  const Duration* last = last_refused_.find(refused_name);
  if (last != nullptr && now < *last + length_of_a_lookup) return false;
  last_refused_.put(refused_name, now);
  return true;
}

OrRefusal<std::string> NameService::host_at(const IpAddress& address) {
  if (address.is_loopback()) return refuse(Cause::not_listed, "this port takes only redirected connections");
  if (!NameTable::is_synthetic(address)) return address.text();
  if (const std::string* name = table_.name_at(address)) return *name;
  return refuse(Cause::not_listed, "no name has this address; look the name up again");
}

}  // namespace srt
