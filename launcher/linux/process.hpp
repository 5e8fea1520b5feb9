#pragma once

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/types.h>

#include <csignal>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/fd.hpp"

namespace srt::launcher {

// While it lasts, what this process makes gets exactly the mode that it asks for.
class WithoutUmask {
 public:
  WithoutUmask() = default;
  WithoutUmask(const WithoutUmask&) = delete;
  WithoutUmask& operator=(const WithoutUmask&) = delete;
  ~WithoutUmask() { umask(callers_); }

 private:
  mode_t callers_ = umask(0);
};

// A child process, which is killed and reaped if it is still there when this goes.
class Child {
 public:
  // Like fork(), in the new namespaces that `flags` ask for. The child gets nothing.
  [[nodiscard]] static Result<std::optional<Child>> fork(int flags = 0);

  Child(Child&&) = default;
  Child& operator=(Child&&) = delete;
  ~Child() { end(); }

  void end();                                                 // Kills and reaps it, unless that is done.
  [[nodiscard]] int exit_fd() const { return pidfd_.get(); }  // Readable once the process has ended.
  int wait();                                                 // As waitpid() gives it.

 private:
  Child(pid_t pid, Fd pidfd) : pid_(pid), pidfd_(std::move(pidfd)) {}

  pid_t pid_;
  Fd pidfd_;
};

// Readable once that process has ended.
[[nodiscard]] Result<Fd> watch_process(pid_t id);

[[nodiscard]] int exit_status(int wait_status);  // As a shell reports it.

[[nodiscard]] Result<std::pair<Fd, Fd>> make_channel(int type = SOCK_STREAM);  // A pair of Unix sockets.

void close_all_except(std::vector<int> kept);

rlimit allow_more_descriptors();  // Returns the limit as it was.

[[nodiscard]] sigset_t signal_set(std::initializer_list<int> signals);

// The array that exec() wants. It borrows from `words`.
[[nodiscard]] std::vector<char*> c_strings(const std::vector<std::string>& words);

}  // namespace srt::launcher
