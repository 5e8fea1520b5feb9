#include "launcher/linux/private_proxy.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <chrono>

#include "base/frame.hpp"
#include "launcher/linux/mount.hpp"
#include "launcher/plan/proxy_plan.hpp"
#include "launcher/report.hpp"

namespace srt::launcher {
namespace {

constexpr std::chrono::seconds max_start_time(10);

bool keep_across_exec(int fd) { return fcntl(fd, F_SETFD, 0) == 0; }

class Deadline {
 public:
  // False if the time ran out first.
  [[nodiscard]] bool poll(std::span<pollfd> watched) const {
    for (;;) {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(end_ - std::chrono::steady_clock::now()).count();
      if (left <= 0) return false;
      if (::poll(watched.data(), watched.size(), static_cast<int>(left)) > 0) return true;
    }
  }

 private:
  std::chrono::steady_clock::time_point end_ = std::chrono::steady_clock::now() + max_start_time;
};

}  // namespace

PrivateProxy::PrivateProxy(const ProxyPlan& plan, json::Value network_settings, bool debug, std::vector<Fd> listeners)
    : plan_(plan), debug_(debug), listeners_(std::move(listeners)) {
  settings_ = proxy_settings(std::move(network_settings), plan, pin_mitm_socket());
}

// Returns the path by which the proxy is to dial it. That of a descriptor leads to the same socket for ever.
std::string PrivateProxy::pin_mitm_socket() {
  if (!plan_.mitm_socket) return "";
  const auto& [path, reach] = *plan_.mitm_socket;
  if (reach == MitmSocket::Reach::by_name) return path;
  if (reach == MitmSocket::Reach::pinned) mitm_socket_ = open_without_links(AT_FDCWD, path, O_PATH);
  return mitm_socket_ ? fmt::format("/proc/self/fd/{}", mitm_socket_.get()) : "/dev/null";
}

PrivateProxy::~PrivateProxy() {
  process_.reset();
  if (messages_) copy_available_messages();
}

Result<> PrivateProxy::start() {
  const std::vector<Fd> listeners = std::exchange(listeners_, {});
  if (plan_.program.empty()) return fail("the command has no network: there is no srt-proxy beside srt-launch");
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
  messages->second.reset();
  const timeval patience{.tv_sec = max_start_time.count()};
  setsockopt(channel_.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  const auto sent = send_with_fds(channel_.get(), control::encode(control::Attach{std::move(settings_)}),
                                  std::array{listeners[0].get(), listeners[1].get()});
  if (sent) return {};
  if (errno != EAGAIN) copy_last_messages();
  process_.reset();
  return fail("cannot hand the sandbox's ports to srt-proxy: {}", sent.error().message);
}

void PrivateProxy::execute(int channel, int messages) const {
  std::vector<std::string> words{plan_.program, "--attach-fd", std::to_string(channel)};
  if (debug_) words.emplace_back("--debug");
  const int null = open("/dev/null", O_RDWR);
  const sigset_t none = signal_set({});
  if (dup2(messages, STDERR_FILENO) >= 0 && dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDOUT_FILENO) >= 0 &&
      keep_across_exec(channel) && (!mitm_socket_ || keep_across_exec(mitm_socket_.get())) && setsid() >= 0 &&
      chdir("/") == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && sigprocmask(SIG_SETMASK, &none, nullptr) == 0) {
    std::vector<int> kept{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, channel};
    if (mitm_socket_) kept.push_back(mitm_socket_.get());
    close_all_except(std::move(kept));
    execve(plan_.program.c_str(), c_strings(words).data(), c_strings(plan_.environment).data());
  }
  _exit(give_up(fail_errno("cannot run {}", plan_.program).error()));
}

Result<control::Ready> PrivateProxy::await_ready() {
  const Deadline deadline;
  FrameReader frames(control::max_frame_size);
  for (;;) {
    std::array<pollfd, 2> watched{{{channel_.get(), POLLIN}, {messages_.get(), POLLIN}}};
    if (!deadline.poll(watched)) return fail("srt-proxy did not start in time");
    if (watched[1].revents != 0 && !copy_available_messages()) break;
    if (watched[0].revents == 0) continue;

    std::array<char, 16 * kib> buffer;
    const ssize_t size = read(channel_.get(), buffer.data(), buffer.size());
    if (size <= 0) break;
    frames.feed({buffer.data(), static_cast<std::size_t>(size)});
    auto frame = frames.next();
    if (!frame) return failure_of(frame);
    if (*frame) return control::decode_ready(**frame);
  }
  copy_last_messages();
  return fail("srt-proxy failed to start");
}

// A proxy that gives up closes the channel before it says why.
void PrivateProxy::copy_last_messages() {
  const Deadline deadline;
  pollfd watched{messages_.get(), POLLIN};
  while (deadline.poll({&watched, 1}) && copy_available_messages()) continue;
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
