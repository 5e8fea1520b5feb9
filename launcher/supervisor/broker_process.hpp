#pragma once

#include <poll.h>

#include <vector>

#include "launcher/linux/messages.hpp"
#include "launcher/linux/process.hpp"
#include "launcher/supervisor/launch.hpp"
#include "policy/violation.hpp"

namespace srt::launcher {

// The supervisor's hold on the broker, if the launch has one. It is killed when this goes.
class BrokerProcess {
 public:
  // Also where mounts hold the rules, if refused writes are to be reported. Warns if they cannot be.
  [[nodiscard]] static bool is_needed(const Launch& launch);

  // `sandbox` leads to init. Only the broker's copy of `launch` is changed.
  [[nodiscard]] Result<> start(Launch& launch, Channel sandbox);

  [[nodiscard]] pollfd interest() const { return {channel_.fd(), POLLIN}; }
  // The writes that it has refused since the last call.
  [[nodiscard]] std::vector<Violation> take_violations();
  // Fails once it has stopped serving a command that still runs.
  [[nodiscard]] const OrFailure<>& health() const { return health_; }

 private:
  std::optional<Child> process_;
  Channel channel_;
  OrFailure<> health_;
};

}  // namespace srt::launcher
