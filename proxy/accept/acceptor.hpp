#pragma once

#include <functional>
#include <optional>

#include "base/fd.hpp"
#include "policy/ip_address.hpp"
#include "proxy/accept/arrival.hpp"
#include "proxy/io/descriptor.hpp"
#include "proxy/observe/metrics.hpp"

namespace srt {

// Accepts on a listener for as long as it exists. A connection for which there is no room, or no descriptor, is told
// so and closed.
class Acceptor {
 public:
  // Moves from the socket unless there is no room. A Unix socket's peer has no address.
  using Taker = std::function<void(Fd& socket, std::optional<Endpoint> peer)>;

  Acceptor(Loop& loop, Fd listener, Metrics& metrics, Taker take, Notice notice = Notice::http);

  // Takes the connections that the kernel has completed already, which closing the listener would reset.
  void take_waiting();

 private:
  Task<> run();
  [[nodiscard]] int accept_one();  // 0, or the errno.

  Loop& loop_;
  Metrics& metrics_;
  Taker take_;
  Notice notice_;
  Descriptor listener_;
  bool hands_on_reset_;  // Which every Socket starts with.
  Fd reserve_;           // Given up when descriptors run out, so that a client can still be told.
  Job<> runner_;
};

}  // namespace srt
