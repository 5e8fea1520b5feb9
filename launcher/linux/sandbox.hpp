#pragma once

#include <sys/types.h>

#include <csignal>
#include <string>

#include "launcher/linux/sandbox/landlock.hpp"
#include "launcher/plan/plan.hpp"

// The two roles inside the sandbox.
namespace srt::launcher {

// What they inherit from the supervisor.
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
  int write_watch = -1;  // If refused writes are to be reported: the socket on which the command hands over its watch.
  int janitor = -1;      // From StandInKeeper::open_mailbox().
};

// Init sends the sockets for the proxy, and then it and the supervisor exchange single bytes. It waits for `proceed`,
// which brings the trust files. From then on it gets the numbers of signals to pass on, and at the end sends that of
// the one that killed the command. Under a terminal it also sends `stopped`, and answers SIGCONT with `continued`.
// `alone` says that every other process has gone.
inline constexpr char message_proceed = 'P';
inline constexpr char message_stopped = 'S';
inline constexpr char message_continued = 'C';
inline constexpr char message_alone = 'A';

// PID 1 of the new namespaces: sets them up, starts the command and reaps. Returns the command's exit status.
[[nodiscard]] int run_init(const Sandbox& sandbox, int channel);

// Confines this process and executes the command. Returns an exit status if it cannot.
[[nodiscard]] int run_command(const Sandbox& sandbox, bool has_transparent_network);

}  // namespace srt::launcher
