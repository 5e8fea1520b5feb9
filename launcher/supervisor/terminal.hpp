#pragma once

#include <poll.h>

#include "base/fd.hpp"
#include "launcher/supervisor/init_channel.hpp"

namespace srt::launcher {

// The controlling terminal, if any, and the supervisor's part in job control: the caller's shell watches the
// supervisor, which therefore stops when the command does, if it may.
class Terminal {
 public:
  Terminal(const InitChannel& init, bool may_stop);  // Comes before init is started.
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  [[nodiscard]] bool exists() const { return static_cast<bool>(fd_); }

  // Call pass_on_continue() when this is ready.
  [[nodiscard]] pollfd interest() const { return {continues_.get(), POLLIN}; }
  void pass_on_continue();

  // For init's messages `stopped` and `continued`.
  void command_stopped();
  void command_continued() { --unconfirmed_; }

 private:
  void continue_command();

  const InitChannel& init_;
  bool may_stop_;
  Fd fd_;
  Fd continues_;
  bool was_ours_ = false;
  int unconfirmed_ = 0;  // Until init has seen every SIGCONT, a stop that it reports may be over.
};

}  // namespace srt::launcher
