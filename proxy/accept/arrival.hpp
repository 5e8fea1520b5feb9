#pragma once

#include <memory>
#include <optional>

#include "proxy/ingress/course.hpp"
#include "proxy/ingress/session.hpp"

namespace srt {

// An accepted connection, on its way to being served.
struct Arrival {
  Fd socket;
  Entrance entrance;
  std::uint64_t id;
  std::optional<Endpoint> peer;
  DoorNumber door;
  std::shared_ptr<const Directory> directory;
  Quota::Slot slot;
  std::unique_ptr<Course> course;  // Null for a client that speaks to us as to a proxy.
};

// Numbers a connection and counts it among all. It moves from the socket unless there is no room.
[[nodiscard]] std::optional<Arrival> welcome(Fd& socket, std::optional<Endpoint> peer,
                                             std::shared_ptr<const Directory> directory, const Commons& commons);

enum class Notice : std::uint8_t { http, reset };

// Tells a client that there is no room, and closes its connection.
void shed(Fd connection, Notice notice, Loop& loop, Metrics& metrics);
void close_with_reset(Fd connection);

}  // namespace srt
