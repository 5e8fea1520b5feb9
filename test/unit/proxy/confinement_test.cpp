#include <doctest/doctest.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include "proxy/os/process.hpp"

namespace {

// The exit status of a child that does this.
int status_of(bool confined, int (*action)()) {
  const pid_t child = fork();
  if (child == 0) _exit(!confined || srt::confine_this_process() ? action() : 255);
  int status = 0;
  waitpid(child, &status, 0);
  return WEXITSTATUS(status);
}

}  // namespace

TEST_CASE("a confined process can neither run a program, nor trace, nor be dumped") {
  const auto run_true = [] { return execl("/bin/true", "true", nullptr) == 0 ? 0 : errno; };
  const auto trace_nobody = [] { return ptrace(PTRACE_CONT, getpid(), 0, 0) == 0 ? 0 : errno; };
  const auto is_dumpable = [] { return prctl(PR_GET_DUMPABLE); };
  CHECK(status_of(false, run_true) == 0);
  CHECK(status_of(true, run_true) == EPERM);
  CHECK(status_of(false, trace_nobody) == ESRCH);
  CHECK(status_of(true, trace_nobody) == EPERM);
  CHECK(status_of(false, is_dumpable) == 1);
  CHECK(status_of(true, is_dumpable) == 0);
}
