#pragma once

#include <cstdint>

#include "base/fd.hpp"
#include "proxy/io/loop.hpp"

namespace srt {

// A non-blocking descriptor, and what the loop has learnt of its readiness. Only changes are reported, so whoever
// meets EAGAIN must say so.
class Descriptor : Poller::Watcher {
 public:
  struct Shared {
    int fd;
  };

  // An `expect_writable` descriptor is tried before the loop is asked.
  Descriptor(Loop& loop, Fd fd, bool expect_writable = true);
  // One that other loops read too. It must outlive this.
  Descriptor(Loop& loop, Shared shared);
  ~Descriptor() override { std::ignore = release(); }

  [[nodiscard]] Fd release();  // Nothing else may be called afterwards.

  [[nodiscard]] int fd() const { return fd_.get(); }
  [[nodiscard]] Event& changed() { return changed_; }

  // Also false now and then while the descriptor is ready, to make a busy reader give the others a turn.
  [[nodiscard]] bool take_read_turn();
  [[nodiscard]] bool readable() const { return readable_; }
  [[nodiscard]] bool writable() const { return writable_; }
  void read_blocked() { readable_ = false; }
  void write_blocked();
  // The same as read_blocked(), but the loop reports it once more if it is readable now. A shared one goes to the end
  // of the line; false if it could not, and must try again.
  bool look_again();

  // A short read from a stream means that it is empty, unless an ending or urgent data is in the way.
  void read_was_short() { readable_ = peer_finished_ || urgent_; }

  [[nodiscard]] bool peer_finished() const { return peer_finished_; }  // It will send no more than it has.
  [[nodiscard]] bool hung_up() const { return hung_up_; }              // It will take no more either.
  [[nodiscard]] bool saw_urgent_data() const { return urgent_; }

 protected:
  void on_ready(Poller::Readiness now) override;

 private:
  Descriptor(Loop& loop, Fd fd, Poller::Interest interest);

  Poller& poller_;
  Event changed_;
  Fd fd_;
  Poller::Interest interest_;
  std::uint8_t turns_taken_ = 0;
  bool readable_ : 1 = false;
  bool writable_ : 1;
  bool peer_finished_ : 1 = false;
  bool hung_up_ : 1 = false;
  bool urgent_ : 1 = false;
};

}  // namespace srt
