#include "proxy/accept/sessions.hpp"

#include <algorithm>

#include "proxy/exchange/revocation.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

bool is_to_unlisted_port(const Course* course, const Sandbox* sandbox) {
  const auto* way = course != nullptr ? std::get_if<Course::LocalPort>(&course->way) : nullptr;
  return way != nullptr &&
         std::ranges::count(sandbox->workload()->policy()->settings().allow_local_ports, way->dialled.port) == 0;
}

}  // namespace

// All that an idle tunnel keeps of its arrival.
struct Sessions::Listed : ListNode {
  Listed(Services& services, Arrival& arrival, Sandbox* sandbox)
      : slot(std::move(arrival.slot)),
        course(std::move(arrival.course)),
        client(services, arrival.id, std::move(arrival.directory), arrival.door, arrival.peer, sandbox) {}

  Task<> serve(Arrival& arrival) {
    if (course) return serve_course(client, std::move(arrival.socket), *course);
    return serve_client(client, std::move(arrival.socket), arrival.entrance);
  }

  Quota::Slot slot;
  std::unique_ptr<Course> course;
  Client client;
};

Task<> Sessions::session(Arrival& arrival) {
  Listed listed(services_, arrival, sandbox_);
  clients_.push_back(listed);
  const Job<> serving(services_.loop, listed.serve(arrival), &listed.client.ending());
  if (!serving.done() && !listed.client.revoked()) co_await next(listed.client.ending());
}

void Sessions::follow(const std::shared_ptr<const Directory>& directory) {
  clients_.for_each<Listed>([&](Listed& listed) {
    if (!listed.client.follow(directory) || is_to_unlisted_port(listed.course.get(), sandbox_)) {
      return listed.client.revoke();
    }
    revoke_if_denied(listed.client);
  });
}

Task<> Sessions::deliver_last_bytes() {
  constexpr Duration between_looks = 2ms;  // No event tells that the kernel has sent it all.
  Timer deadline(services_.loop, services_.limits.drain);
  while (!clients_in_transit().empty() && !deadline.expired()) co_await sleep_for(services_.loop, between_looks);
  for (Client* client : clients_in_transit()) client->revoke();
}

std::vector<Client*> Sessions::clients_in_transit() {
  std::vector<Client*> found;
  clients_.for_each<Listed>([&](Listed& listed) {
    if (listed.course != nullptr && listed.course->has_bytes_in_transit()) found.push_back(&listed.client);
  });
  return found;
}

}  // namespace srt
