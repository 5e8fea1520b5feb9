#include "proxy/exchange/revocation.hpp"

#include "proxy/exchange/attempt.hpp"

namespace srt {
namespace {

OrRefusal<> judge_again(Attempt& attempt, const Errand& errand) {
  if (auto judged = attempt.judge(errand.sight); !judged) return judged;
  if (errand.sight == Sight::nothing || errand.upgraded) {
    if (auto allowed = attempt.policy()->judge_opacity(); !allowed) return allowed;
  }
  if (!errand.address || !errand.direct) return {};
  std::vector<IpAddress> addresses = errand.earlier_addresses;
  addresses.push_back(errand.address->address);
  for (const IpAddress& address : addresses) {
    const auto vetted = attempt.policy()->guard().vet(errand.destination, address, attempt.client().services.machine);
    if (!vetted) return refuse(Cause::address_check, fmt::format("it is connected to {}", name_of(vetted.error())));
  }
  return {};
}

}  // namespace

void revoke_if_denied(Client& client) {
  if (!client.errand || !client.errand->under_way) return;
  Attempt attempt(client, client.errand->protocol);
  attempt.aim(client.errand->destination.host.text(), client.errand->destination.port);
  const OrRefusal<> allowed = judge_again(attempt, *client.errand);
  if (allowed) return;
  attempt.record(allowed.error());
  client.revoke();
}

}  // namespace srt
