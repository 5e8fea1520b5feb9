#pragma once

#include <memory>
#include <vector>

#include "proxy/accept/arrival.hpp"

namespace srt {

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
  ListNode clients_;
  JobSet jobs_;
};

}  // namespace srt
