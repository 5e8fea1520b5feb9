#pragma once

#include <csignal>
#include <optional>

#include "base/fd.hpp"

namespace srt::launcher {

// The signals that are sent to the launcher and meant for the command.
class CallersSignals {
 public:
  // Blocks them for good, and those that would stop this process too unless it `may_stop`.
  [[nodiscard]] Result<> take_over(bool may_stop);

  [[nodiscard]] const sigset_t& callers_mask() const { return callers_mask_; }

  [[nodiscard]] int fd() const { return fd_.get(); }  // Readable when there is one to take.
  [[nodiscard]] std::optional<int> take();

  [[nodiscard]] bool got_any() const { return got_any_; }
  [[nodiscard]] bool got_interrupt() const { return got_interrupt_; }

 private:
  Fd fd_;
  sigset_t callers_mask_{};
  bool got_any_ = false;
  bool got_interrupt_ = false;
};

// A shell abandons its script only if its child died of the interrupt. This returns if the caller had it ignored.
void die_of_interrupt();

}  // namespace srt::launcher
