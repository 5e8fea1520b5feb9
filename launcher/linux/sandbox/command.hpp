#pragma once

#include <sys/resource.h>

#include "launcher/linux/call_filter.hpp"
#include "launcher/linux/sandbox/sandbox.hpp"

namespace srt::launcher {

// The command's process shares init's memory until it executes the program, because copying that would take a
// twentieth of a launch. So all that it needs is made first, and it only makes system calls.
class Command {
 public:
  // What starting it came to, if the sandbox is not to blame.
  struct Started {
    pid_t id = 0;
    int status = 0;  // Without an id: the exit status for a program that could not be run, as has been reported.
  };

  // `broker` is closed if there is none. `descriptors` is the caller's limit.
  Command(const Sandbox& sandbox, const Channel& broker, const rlimit& descriptors)
      : sandbox_(sandbox), broker_(broker), descriptors_(descriptors) {}

  [[nodiscard]] Result<> prepare_filter();  // Call it first. It does not need the sandbox to be ready.
  void put_first_on_path(std::string_view directory) { first_on_path_ = directory; }
  [[nodiscard]] OrFailure<Started> start();

 private:
  [[nodiscard]] bool find_program();
  [[nodiscard]] Result<> prepare_confinement();
  [[nodiscard]] const char* confine() noexcept;
  [[noreturn]] void execute(char* const* words, char* const* environment) noexcept;

  const Sandbox& sandbox_;
  const Channel& broker_;
  rlimit descriptors_;
  std::vector<std::string> words_, environment_;
  std::string first_on_path_, program_;
  Fd ruleset_, mount_namespace_;
  CallFilter filter_;
  // The child's answer.
  const char* failed_step_ = nullptr;
  int error_ = 0;
};

}  // namespace srt::launcher
