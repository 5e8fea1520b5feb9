#pragma once

#include <cstdint>
#include <vector>

#include "base/fd.hpp"

namespace srt {

// The epoll set in which a loop sleeps. A socket costs one epoll_ctl() in its life this way, where a uv_poll_t costs
// four to begin with and two at every change of interest.
class Poller {
 public:
  struct Readiness {
    bool input = false;
    bool output = false;
    bool urgent_data = false;
    bool peer_finished = false;
    bool hung_up = false;
  };

  class Watcher {
   public:
    virtual ~Watcher() = default;
    virtual void on_ready(Readiness now) = 0;
  };

  // All but the last are told only of changes.
  enum class Interest : std::uint8_t {
    input,
    input_and_output,
    shared_input,  // Other loops watch it too. Of those that sleep, only the first in line is woken.
    lasting_input,
  };

  Poller();

  [[nodiscard]] bool add(int fd, Interest interest, Watcher& watcher);
  // Also reports again whatever is ready now, and goes to the end of the line. Only that can fail.
  bool modify(int fd, Interest interest);
  // A descriptor that is not shared is about to be closed, which takes it out of the set.
  void forget(int fd, Interest interest);

  // Tells the watchers of all that is ready, as soon as anything is. A negative `milliseconds` is no limit.
  void wait(int milliseconds);

 private:
  // A closed socket stays in the set while another process holds it, so an event must prove that it is current.
  struct Slot {
    Watcher* watcher = nullptr;
    std::uint32_t generation = 0;
  };

  bool control(int operation, int fd, Interest interest);
  int report_batch(int milliseconds);  // Returns its size.

  Fd epoll_;
  std::vector<Slot> slots_;  // By descriptor.
};

}  // namespace srt
