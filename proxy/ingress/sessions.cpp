#include "proxy/ingress/sessions.hpp"

namespace srt {

// All that an idle tunnel keeps of its arrival.
struct Sessions::Listed : ListNode {
  Listed(Arrival& arrival, Sandbox* sandbox)
      : client(arrival.id, std::move(arrival.configuration), arrival.listener, arrival.accepted.peer, sandbox),
        slot(std::move(arrival.slot)),
        target(std::move(arrival.target)) {}

  Client client;
  Quota::Slot slot;
  std::unique_ptr<FixedTarget> target;
};

Task<> Sessions::session(Arrival& arrival) {
  Listed listed(arrival, sandbox_);
  Client& client = listed.client;
  clients_.push_back(listed);
  const Job<> serving(loop_,
                      ingress_.serve(client, arrival.accepted.take_stream(loop_), arrival.kind, listed.target.get()),
                      &client.ending());
  if (!serving.done() && !client.why_cut()) co_await next(client.ending());
}

void Sessions::follow(const std::shared_ptr<const Configuration>& configuration) {
  clients_.for_each<Listed>([&](Listed& listed) { ingress_.follow(listed.client, configuration); });
}

void Sessions::cut_all(Cause cause) {
  clients_.for_each<Listed>([&](Listed& listed) { listed.client.cut(cause); });
}

Task<> Sessions::deliver_last_bytes(Duration patience) {
  constexpr Duration between_looks = 2ms;  // No event tells that the kernel has sent it all.
  Timer deadline(loop_, patience);
  while (!clients_in_transit().empty() && !deadline.expired()) co_await sleep_for(loop_, between_looks);
  for (Client* client : clients_in_transit()) client->cut(Cause::revoked);
}

std::vector<Client*> Sessions::clients_in_transit() {
  std::vector<Client*> found;
  clients_.for_each<Listed>([&](Listed& listed) {
    if (listed.target != nullptr && listed.target->has_bytes_in_transit()) found.push_back(&listed.client);
  });
  return found;
}

}  // namespace srt
