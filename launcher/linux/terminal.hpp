#pragma once

#include <poll.h>
#include <sys/types.h>

#include "base/fd.hpp"

namespace srt::launcher {

// The controlling terminal, if any, and the supervisor's part in job control: the caller's shell watches the
// supervisor, which therefore stops when the command does, if it may.
class Terminal {
 public:
  explicit Terminal(bool may_stop);  // Comes before init is started.
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  [[nodiscard]] bool exists() const { return static_cast<bool>(fd_); }

  // Call pass_on_continue() when this is ready. `channel` leads to init.
  [[nodiscard]] pollfd interest() const { return {continues_.get(), POLLIN}; }
  void pass_on_continue(int channel);

  // For `message_stopped` and `message_continued`.
  void command_stopped(int channel);
  void command_continued() { --unconfirmed_; }

 private:
  void continue_command(int channel);

  bool may_stop_;
  Fd fd_;
  Fd continues_;
  bool was_ours_ = false;
  int unconfirmed_ = 0;  // Until init has seen every SIGCONT, a stop that it reports may be over.
};

}  // namespace srt::launcher
