#include "proxy/decider/decider_process.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace srt {

constexpr int grace_ms = 1000;

Result<std::unique_ptr<DeciderProcess>> DeciderProcess::start(std::string command, const Fd& link) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, link.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, link.get(), STDOUT_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);

  sigset_t ignored_by_us;
  sigemptyset(&ignored_by_us);
  sigaddset(&ignored_by_us, SIGPIPE);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &ignored_by_us);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);

  std::string shell = "/bin/sh";
  std::string option = "-c";
  const std::array<char*, 4> arguments = {shell.data(), option.data(), command.data(), nullptr};
  pid_t pid = 0;
  const int error = posix_spawn(&pid, shell.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return fail("cannot start the decider: {}", errno_text(error));
  return std::unique_ptr<DeciderProcess>(new DeciderProcess(pid));
}

DeciderProcess::~DeciderProcess() {
  const Fd process(static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0)));
  pollfd exit{process.get(), POLLIN};
  ::poll(&exit, 1, grace_ms);
  ::kill(-pid_, SIGKILL);  // Until it is reaped, nobody else can have that number.
  ::waitpid(pid_, nullptr, 0);
}

}  // namespace srt
