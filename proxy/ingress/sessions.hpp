#pragma once

#include "proxy/ingress/ingress.hpp"

namespace srt {

// The connections that one worker serves for one sandbox, or for none. Destroying it closes them.
class Sessions {
 public:
  Sessions(Loop& loop, Ingress& ingress, Sandbox* sandbox) : loop_(loop), ingress_(ingress), sandbox_(sandbox) {}
  ~Sessions() { close_all(std::nullopt); }

  void serve(Arrival arrival);
  void follow(const std::shared_ptr<const Configuration>& configuration);
  // With no cause, it is the clients that have left.
  void close_all(std::optional<Cause> cause);
  // For when the sandbox has ended: gives what it sent the time to arrive, and resets what is then incomplete.
  Task<> deliver_last_bytes(Duration patience);

  [[nodiscard]] bool empty() const { return open_.alone(); }
  [[nodiscard]] Event& changed() { return departures_.changed; }

 private:
  struct Session;

  void close(ListNode& sessions);
  Task<> close_departed();

  Loop& loop_;
  Ingress& ingress_;
  Sandbox* sandbox_;
  ListNode open_;  // Each session is owned by one of these two lists.
  Departures departures_;
  Job<> closer_{loop_, close_departed()};
};

}  // namespace srt
