#pragma once

#include <string>

#include "base/byte_queue.hpp"
#include "policy/ip_address.hpp"
#include "proxy/io/descriptor.hpp"
#include "proxy/io/stream.hpp"

namespace srt {

// A stream socket, TCP or Unix. While it exists the kernel is set to reset the connection on closing it, so that our
// death cannot pass for the end of the data. An orderly close takes that back.
class Socket final : public Stream, public Descriptor {
 public:
  // An `accepted_on_unix` peer can attach descriptors to its bytes, whose closing may wait for ever.
  enum class State : std::uint8_t { connected, connecting, accepted_on_unix };

  // Whoever accepted a `connected` one has called set_reset_on_close() for it, or for its listener.
  Socket(Loop& loop, Fd fd, State state = State::connected);
  ~Socket() override;

  void queue(std::string_view bytes) override { backlog_.push(bytes); }
  void write(std::string_view bytes) override;
  void finish() override;
  Socket& socket() override { return *this; }
  using Descriptor::changed;

  // Once a connecting socket is writable: 0 if it connected, else the errno.
  [[nodiscard]] int connect_error();

  [[nodiscard]] std::size_t backlog() const { return backlog_.size(); }
  [[nodiscard]] bool can_send() const { return !send_failed_ && !hung_up(); }
  [[nodiscard]] bool lost_output() const { return send_failed_ || backlog() > 0; }

  // While this is on, the peer sees the close as a reset, and cannot mistake it for the end of the data.
  void reset_on_close(bool on);

  // Waits for the peer to acknowledge all that was sent. Before that, closing loses it if the peer sends anything more.
  Task<> await_delivery(Duration patience);

  // splice() stops at urgent data, and would take that for the end.
  [[nodiscard]] bool can_splice_from() const { return !saw_urgent_data() && !may_bring_descriptors_; }
  // For calls made on the descriptor from outside: records what errno says of a failed one.
  void note_receive_error();
  void note_send_error();
  // For a layer above that could not produce what it was to send.
  void fail_output() { send_failed_ = true; }

  std::optional<Endpoint> dialled;  // If we made this connection, over TCP.

 private:
  Input receive(std::span<char> buffer) override;
  [[nodiscard]] bool may_receive() const override { return readable(); }
  void on_ready(Poller::Readiness now) override;
  void tell_kernel_to_reset(bool on);
  std::size_t send(std::string_view first, std::string_view second);

  ByteQueue backlog_;
  bool may_bring_descriptors_;
  bool finishing_ = false;
  bool send_failed_ = false;
  bool was_reset_ = false;  // The kernel tells only the first call that meets it.
  bool reset_on_close_ = false;
  bool kernel_will_reset_ = true;
};

}  // namespace srt
