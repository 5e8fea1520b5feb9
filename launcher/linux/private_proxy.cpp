#include "launcher/linux/private_proxy.hpp"

#include <fcntl.h>
#include <linux/sockios.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <chrono>

#include "launcher/report.hpp"
#include "policy/control.hpp"

namespace srt::launcher {
namespace {

constexpr std::chrono::seconds max_start_time(10);

}  // namespace

PrivateProxy::~PrivateProxy() {
  process_.reset();
  if (messages_) copy_available_messages();
}

Result<> PrivateProxy::start() {
  const std::vector<Fd> listeners = std::exchange(listeners_, {});
  if (program_.empty()) return fail("the command has no network: there is no srt-proxy beside srt-launch");
  auto channel = make_channel();
  if (!channel) return failure_of(channel);
  auto messages = make_channel();
  if (!messages) return failure_of(messages);
  auto child = Child::fork();
  if (!child) return fail("cannot start srt-proxy: {}", child.error().message);
  if (!*child) execute(channel->second.get(), messages->second.get());

  process_.emplace(std::move(**child));
  channel_ = std::move(channel->first);
  messages_ = std::move(messages->first);
  channel->second.reset();
  const timeval patience{.tv_sec = max_start_time.count()};
  setsockopt(channel_.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  const auto sent = send_with_fds(channel_.get(), control::encode(control::Attach{std::move(settings_)}),
                                  std::array{listeners[0].get(), listeners[1].get()});
  if (sent) return {};
  process_.reset();
  return fail("cannot hand the sandbox's ports to srt-proxy: {}", sent.error().message);
}

void PrivateProxy::execute(int channel, int messages) const {
  std::vector<std::string> words{program_, "--attach-fd", std::to_string(channel)};
  if (debug_) words.emplace_back("--debug");
  const int null = open("/dev/null", O_RDWR);
  const sigset_t none = signal_set({});
  if (dup2(messages, STDERR_FILENO) >= 0 && dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDOUT_FILENO) >= 0 &&
      fcntl(channel, F_SETFD, 0) == 0 && setsid() >= 0 && chdir("/") == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
      sigprocmask(SIG_SETMASK, &none, nullptr) == 0) {
    close_all_except({STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, channel});
    execv(program_.c_str(), c_strings(words).data());
  }
  _exit(give_up(fail_errno("cannot run {}", program_).error()));
}

// A proxy that has read our message is past its loader.
Result<> PrivateProxy::await_loading() {
  const auto deadline = std::chrono::steady_clock::now() + max_start_time;
  for (int unread = 1; unread > 0;) {
    if (std::chrono::steady_clock::now() > deadline) return fail("srt-proxy did not start in time");
    if (ioctl(channel_.get(), SIOCOUTQ, &unread) != 0) return fail_errno("cannot watch srt-proxy start");
    pollfd closed{channel_.get(), POLLRDHUP};
    const timespec pause{.tv_nsec = unread > 0 ? 200'000 : 0};
    if (ppoll(&closed, 1, &pause, nullptr) > 0) return fail("srt-proxy failed to start");
  }
  return {};
}

void PrivateProxy::copy_messages() {
  if (copy_available_messages()) return;
  messages_.reset();
  process_.reset();
  report("srt-proxy has ended, so the command has no network");
}

// Returns whether there may be more later.
bool PrivateProxy::copy_available_messages() {
  std::array<char, 16 * kib> buffer;
  ssize_t size = 0;
  while ((size = recv(messages_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT)) > 0) {
    std::ignore = write_all(STDERR_FILENO, {buffer.data(), static_cast<std::size_t>(size)});
  }
  return size < 0 && errno == EAGAIN;
}

}  // namespace srt::launcher
