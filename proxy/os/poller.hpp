#pragma once

#include <cstdint>
#include <vector>

#include "base/fd.hpp"

namespace srt {

// An edge-triggered epoll set, which the loop watches as one descriptor. A socket costs one epoll_ctl() in its life
// this way, where a uv_poll_t costs four to begin with and two at every change of interest.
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

  Poller();

  [[nodiscard]] int fd() const { return epoll_.get(); }  // Negative if the set could not be made.

  [[nodiscard]] bool add(int fd, bool with_output, Watcher& watcher);
  // Also reports again whatever is ready now.
  void modify(int fd, bool with_output);
  // For a descriptor that is about to be closed, which takes it out of the set.
  void forget(int fd) { slots_[fd].watcher = nullptr; }

  void dispatch();

 private:
  // A closed socket stays in the set while another process holds it, so an event must prove that it is current.
  struct Slot {
    Watcher* watcher = nullptr;
    std::uint32_t generation = 0;
  };

  bool control(int operation, int fd, bool with_output);

  Fd epoll_;
  std::vector<Slot> slots_;  // By descriptor.
};

}  // namespace srt
