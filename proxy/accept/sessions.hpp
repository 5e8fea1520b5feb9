#pragma once

#include <memory>
#include <vector>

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

// The connections that one worker serves for one sandbox, or for none. Destroying it cuts them.
class Sessions {
 public:
  Sessions(Services& services, Sandbox* sandbox) : services_(services), sandbox_(sandbox), jobs_(services.loop) {}

  void serve(Arrival arrival) { jobs_.spawn(session(arrival)); }

  // Moves every client on to new settings, and cuts off those that they do not allow to go on.
  void follow(const std::shared_ptr<const Directory>& directory);

  // For when the sandbox has ended: gives what it sent the time to arrive, and resets what is then incomplete.
  Task<> deliver_last_bytes();

  [[nodiscard]] JobSet& jobs() { return jobs_; }

 private:
  struct Listed;

  Task<> session(Arrival& arrival);  // It is done with `arrival` before it first waits.
  [[nodiscard]] std::vector<Client*> clients_in_transit();

  Services& services_;
  Sandbox* sandbox_;
  Link clients_;
  JobSet jobs_;
};

}  // namespace srt
