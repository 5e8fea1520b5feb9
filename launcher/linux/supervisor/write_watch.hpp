#pragma once

#include <poll.h>

#include <vector>

#include "base/fd.hpp"
#include "launcher/plan/plan.hpp"
#include "policy/violation.hpp"

namespace srt::launcher {

// The supervisor's end of the filter in write_calls.hpp. Every call goes on to the kernel unchanged, so a command
// that alters a path while we look at it can falsify a report, and gains nothing else.
class WriteWatch {
 public:
  // The command sends the filter's listener on `handover`. Without that socket, there is nothing to watch.
  WriteWatch(const FilePlan& plan, Fd handover) : plan_(plan), handover_(std::move(handover)) {}

  [[nodiscard]] pollfd interest() const { return {handover_ ? handover_.get() : listener_.get(), POLLIN}; }

  // Deals with what poll() found. Returns what the sandbox is about to refuse.
  [[nodiscard]] std::vector<Violation> attend(short events);

 private:
  void take_listener();

  const FilePlan& plan_;
  Fd handover_;
  Fd listener_;
};

}  // namespace srt::launcher
