#pragma once

#include <sys/types.h>

#include <csignal>
#include <string>

#include "launcher/linux/landlock.hpp"
#include "launcher/linux/messages.hpp"
#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// What init and the command inherit from the supervisor.
struct Sandbox {
  const Plan& plan;
  const std::vector<std::string>& command;
  LandlockDuties landlock;
  uid_t user;
  gid_t group;
  sigset_t callers_signal_mask;
  // Staying in the caller's process group is what makes Ctrl-C, Ctrl-Z and /dev/tty work as they do without us.
  bool shares_process_group;
  bool has_terminal = false;
  bool debug = false;
  int janitor = -1;  // From StandInKeeper::open_mailbox().
};

// PID 1 of the new namespaces: sets them up, starts the command and reaps. Exits with the command's status. It sends
// the supervisor the sockets for the proxy, and waits for `proceed`. `broker` is closed if there is none.
[[noreturn]] void run_init(const Sandbox& sandbox, Channel supervisor, Channel broker);

}  // namespace srt::launcher
