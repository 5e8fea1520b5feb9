#pragma once

#include <csignal>
#include <optional>
#include <string>

#include "base/fd.hpp"
#include "proxy/io/signal.hpp"

namespace srt {

// Whether the process is to stop, and why. Of several causes the first counts.
class Shutdown {
 public:
  explicit Shutdown(Loop& loop) : loop_(loop), terminate_(loop, SIGTERM) {}

  // Each waits for one cause. `cause` finishes with the words for it.
  Task<> begin_after(Task<std::string> cause);
  Task<> begin_on_sigterm();
  Task<> begin_at_end_of(Fd lifeline);

  [[nodiscard]] bool begun() const { return why_.has_value(); }
  // Finishes when it has begun, and says why.
  Task<std::string> beginning();

 private:
  void begin(std::string why);

  Loop& loop_;
  Signal terminate_;
  std::optional<std::string> why_;
  Event changed_;
};

}  // namespace srt
