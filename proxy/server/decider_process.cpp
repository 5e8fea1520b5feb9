#include "proxy/server/decider_process.hpp"

#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

#include <array>
#include <csignal>
#include <thread>

#include "proxy/io/handle.hpp"
#include "proxy/os/process.hpp"

namespace srt {

Result<std::unique_ptr<DeciderProcess>> DeciderProcess::start(Loop& loop, std::string command,
                                                              const std::string& directory, const Fd& link) {
  std::string shell = "/bin/sh";
  std::string option = "-c";
  std::array<char*, 4> arguments = {shell.data(), option.data(), command.data(), nullptr};
  const auto inherit = [](int fd) { return uv_stdio_container_t{UV_INHERIT_FD, {.fd = fd}}; };
  std::array streams = {inherit(link.get()), inherit(link.get()), inherit(STDERR_FILENO)};
  const uv_process_options_t options{.file = shell.c_str(),
                                     .args = arguments.data(),
                                     .cwd = directory == "." ? nullptr : directory.c_str(),
                                     .flags = UV_PROCESS_DETACHED,
                                     .stdio_count = streams.size(),
                                     .stdio = streams.data()};
  close_all_on_exec();
  const Handle<uv_process_t> process(new uv_process_t{});  // Closing it leaves the reaping to us.
  if (const int error = uv_spawn(loop.uv(), process.get(), &options); error != 0)
    return fail("cannot start the decider: {}", uv_strerror(error));
  return std::unique_ptr<DeciderProcess>(new DeciderProcess(process->pid));
}

DeciderProcess::~DeciderProcess() {
  siginfo_t ending{};
  const auto has_ended = [&] {
    return ::waitid(P_PID, pid_, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 || ending.si_pid != 0;
  };
  for (Duration waited = 0ms; waited < 1s && !has_ended(); waited += 5ms) std::this_thread::sleep_for(5ms);
  ::kill(-pid_, SIGKILL);  // Until it is reaped, nobody else can have that number.
  ::waitpid(pid_, nullptr, 0);
}

}  // namespace srt
