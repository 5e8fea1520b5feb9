#include "launcher/supervisor/proxy_process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>

#include "launcher/linux/deadline.hpp"
#include "launcher/linux/report.hpp"

namespace srt::launcher {
namespace {

constexpr std::chrono::seconds time_for_last_words(2);

bool keep_across_exec(int fd) { return fd < 0 || fcntl(fd, F_SETFD, 0) == 0; }

}  // namespace

Result<ProxyLink> ProxyProcess::start() {
  if (plan_.program.empty()) return fail("there is no srt-proxy beside srt-launch; keep them in one directory");
  auto channel = make_channel();
  if (!channel) return failure_of(channel);
  auto messages = make_channel();
  if (!messages) return failure_of(messages);
  auto child = Child::fork();
  if (!child) return fail("cannot start srt-proxy: {}", child.error().message);
  if (!*child) execute(channel->second.get(), messages->second.get());

  child_.emplace(std::move(**child));
  messages_ = std::move(messages->first);
  return ProxyLink(std::move(channel->first), control::max_frame_size);
}

void ProxyProcess::execute(int channel, int messages) const {
  std::vector<std::string> words{plan_.program, "--attach-fd", std::to_string(channel)};
  if (debug_) words.emplace_back("--debug");
  const int null = open("/dev/null", O_RDWR);
  const sigset_t none = signal_set({});
  if (dup2(messages, STDERR_FILENO) >= 0 && dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDOUT_FILENO) >= 0 &&
      keep_across_exec(channel) && keep_across_exec(kept_) && setsid() >= 0 && chdir("/") == 0 &&
      prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && sigprocmask(SIG_SETMASK, &none, nullptr) == 0) {
    close_all_except({STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, channel, kept_});
    execve(plan_.program.c_str(), c_strings(words).data(), c_strings(plan_.environment).data());
  }
  _exit(give_up(fail_errno("cannot run {}", plan_.program).error()));
}

void ProxyProcess::stop() {
  child_.reset();
  if (messages_) copy_available_messages();
  messages_.reset();
}

bool ProxyProcess::copy_available_messages() {
  std::array<char, 256 * kib> buffer;
  const ssize_t size = recv(messages_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (size > 0) errors_.offer({buffer.data(), static_cast<std::size_t>(size)});
  return size > 0 || (size < 0 && errno == EAGAIN);
}

void ProxyProcess::copy_last_messages() {
  const Deadline deadline(time_for_last_words);
  pollfd watched = interest();
  while (messages_ && deadline.poll({&watched, 1}) && copy_available_messages()) continue;
}

}  // namespace srt::launcher
