#include "proxy/ingress/fixed_target.hpp"

#include "proxy/os/sockets.hpp"

namespace srt {

bool FixedTarget::has_bytes_in_transit() const {
  if (tunnel == nullptr) return true;
  const bool is_published = std::holds_alternative<Published>(way);
  Stream& inside = is_published ? *tunnel->origin : *tunnel->client;
  Socket& outside = (is_published ? tunnel->client : tunnel->origin)->socket();
  constexpr int size_of_fin = 1;
  return !inside.socket().peer_finished() || inside.has_unread() || unread_bytes(inside.socket().fd()) > 0 ||
         outside.backlog() > 0 || unacknowledged_bytes(outside.fd()) > size_of_fin;
}

}  // namespace srt
