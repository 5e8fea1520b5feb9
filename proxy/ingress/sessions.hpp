#pragma once

#include "proxy/ingress/ingress.hpp"

namespace srt {

// The connections that one worker serves for one sandbox, or for none. Destroying it closes them.
class Sessions {
 public:
  Sessions(Loop& loop, Ingress& ingress, Sandbox* sandbox)
      : loop_(loop), ingress_(ingress), sandbox_(sandbox), jobs_(loop) {}

  void serve(Arrival arrival) { jobs_.spawn(session(arrival)); }

  void follow(const std::shared_ptr<const Configuration>& configuration);
  void cut_all(Cause cause);
  // For when the sandbox has ended: gives what it sent the time to arrive, and resets what is then incomplete.
  Task<> deliver_last_bytes(Duration patience);

  [[nodiscard]] JobSet& jobs() { return jobs_; }

 private:
  struct Listed;

  Task<> session(Arrival& arrival);  // It is done with `arrival` before it first waits.
  [[nodiscard]] std::vector<Client*> clients_in_transit();

  Loop& loop_;
  Ingress& ingress_;
  Sandbox* sandbox_;
  ListNode clients_;
  JobSet jobs_;
};

}  // namespace srt
