#pragma once

#include "proxy/ingress/ingress.hpp"
#include "proxy/tenancy/roster.hpp"

namespace srt {

// The connections that one worker serves for one sandbox, or for none. Destroying it closes them.
class Sessions {
 public:
  Sessions(Loop& loop, Ingress& ingress, Sandbox* sandbox, std::size_t lists = 1)
      : loop_(loop), ingress_(ingress), sandbox_(sandbox), roster_(lists) {}
  ~Sessions() { close_all(std::nullopt); }

  void serve(Arrival arrival);
  void follow(const std::shared_ptr<const Configuration>& configuration);
  // Only those whom a change to that workload may concern.
  void follow(const std::shared_ptr<const Configuration>& configuration, const Match& changed);
  // With no cause, it is the clients that have left.
  void close_all(std::optional<Cause> cause);
  // For when the sandbox has ended: gives what it sent the time to arrive, and resets what is then incomplete.
  Task<> deliver_last_bytes(Duration patience);

  [[nodiscard]] bool empty() const { return roster_.empty(); }
  [[nodiscard]] Event& changed() { return roster_.changed(); }

 private:
  struct Session;

  void close_departed();
  Task<> keep_closing();

  Loop& loop_;
  Ingress& ingress_;
  Sandbox* sandbox_;
  Roster roster_;  // It owns the sessions.
  Job<> closer_{loop_, keep_closing()};
};

}  // namespace srt
