#include "proxy/accept/arrival.hpp"

#include <sys/socket.h>

#include "proxy/io/socket_address.hpp"

namespace srt {

std::optional<Arrival> welcome(Fd& socket, std::optional<Endpoint> peer, std::shared_ptr<const Directory> directory,
                               const Commons& commons) {
  const std::uint64_t id = commons.next_connection_id();
  Quota::Slot slot = commons.connections.take(directory->limits().connections);
  if (!slot && commons.audit != nullptr) {
    commons.audit->write({.event = "decision",
                          .connection = id,
                          .client = peer,
                          .outcome = "deny",
                          .cause = name_of(Cause::connection_limit),
                          .rule = "limits.connections"});
  }
  if (!slot) return std::nullopt;
  commons.metrics.connections->Increment();
  return Arrival{std::move(socket), Entrance::either, id, peer, {}, std::move(directory), std::move(slot)};
}

void close_with_reset(Fd connection) { set_reset_on_close(connection.get(), true); }

void shed(Fd connection, Notice notice, Loop& loop, Metrics& metrics) {
  metrics.connections_shed->Increment();
  if (notice == Notice::reset) return close_with_reset(std::move(connection));
  constexpr std::string_view answer =
      "HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nContent-Length: 0\r\n\r\n";
  ::recv(connection.get(), loop.scratch().data(), loop.scratch().size(), 0);  // Unread input would cause a reset.
  ::send(connection.get(), answer.data(), answer.size(), MSG_NOSIGNAL);
  set_reset_on_close(connection.get(), false);
}

}  // namespace srt
