#include "launcher/linux/private_proxy.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <chrono>

#include "launcher/linux/host_files.hpp"
#include "launcher/linux/mount.hpp"
#include "launcher/plan/proxy_plan.hpp"
#include "launcher/report.hpp"
#include "launcher/updates.hpp"

namespace srt::launcher {
namespace {

constexpr std::chrono::seconds max_start_time(10);
constexpr std::chrono::seconds max_finish_time(2);
constexpr std::string_view nowhere = "/dev/null";

bool keep_across_exec(int fd) { return fcntl(fd, F_SETFD, 0) == 0; }

std::optional<std::string> mitm_socket_in(const json::Value& network) {
  const json::Value* mitm = network.find("mitmProxy");
  const json::Value* path = mitm != nullptr ? mitm->find("socketPath") : nullptr;
  return path != nullptr ? std::optional(*path->get<std::string>()) : std::nullopt;
}

}  // namespace

PrivateProxy::PrivateProxy(const Launch& launch, Scribe& errors, ViolationReport& violations)
    : launch_(launch),
      plan_(launch.plan.proxy),
      errors_(errors),
      violations_(violations),
      mitm_path_(pin_mitm_socket()) {}

// Returns the path by which the proxy is to dial it. That of a descriptor leads to the same socket for ever.
std::string PrivateProxy::pin_mitm_socket() {
  if (!plan_.mitm_socket) return "";
  const auto& [path, reach] = *plan_.mitm_socket;
  if (reach == MitmSocket::Reach::by_name) return path;
  if (reach == MitmSocket::Reach::pinned) mitm_socket_ = open_without_links(AT_FDCWD, path, O_PATH);
  return mitm_socket_ ? fmt::format("/proc/self/fd/{}", mitm_socket_.get()) : std::string(nowhere);
}

// The rest of an update holds even if its socket is refused, since it may take permissions away.
std::string PrivateProxy::mitm_socket_for(const json::Value& network) const {
  const auto named = mitm_socket_in(network);
  if (!named || named == mitm_socket_in(launch_.network_settings)) return mitm_path_;
  auto path = vet_late_socket(*named, launch_.plan, HostFiles());
  if (path) return std::move(*path);
  errors_.report(
      fmt::format("--control-fd: the domains of mitmProxy are out of reach: its socketPath {}", path.error().message));
  return std::string(nowhere);
}

void PrivateProxy::update(const json::Value& settings) {
  const json::Value& network = *settings.find("network");
  const ProxyPlan changes{.mitm_socket = MitmSocket(), .credential_options = credential_options(settings)};
  update_ = proxy_settings(network, changes, mitm_socket_for(network));
  send_available();
}

PrivateProxy::~PrivateProxy() {
  process_.reset();
  if (messages_) copy_available_messages();
}

Result<> PrivateProxy::start() {
  const ProxySockets sockets = std::exchange(sockets_, {});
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
  auto attached = attach(sockets);
  if (!attached) process_.reset();
  return attached;
}

Result<> PrivateProxy::attach(const ProxySockets& sockets) {
  control::Attach message{proxy_settings(launch_.network_settings, plan_, mitm_path_),
                          std::exchange(update_, std::nullopt), launch_.reporting.wanted(), plan_.secrets};
  for (const ProxySocket& socket : sockets) message.sockets.push_back(socket.use);
  const std::string frame = control::encode(message);
  std::string_view unsent = frame;
  // So few bytes cannot block. If the proxy has gone already, the end of its messages will tell us.
  for (std::span rest = sockets; !rest.empty(); unsent.remove_prefix(1)) {
    const auto batch = rest.first(std::min(rest.size(), max_passed_fds));
    rest = rest.subspan(batch.size());
    const auto sent = send_with_fds(channel_.get(), unsent.substr(0, 1), numbers_of(batch));
    if (!sent && errno != EPIPE) return fail("cannot hand the sandbox's ports to srt-proxy: {}", sent.error().message);
  }
  outgoing_.add(unsent);
  send_available();
  return {};
}

void PrivateProxy::execute(int channel, int messages) const {
  std::vector<std::string> words{plan_.program, "--attach-fd", std::to_string(channel)};
  if (launch_.debug) words.emplace_back("--debug");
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
  const Deadline deadline(max_start_time);
  while (channel_ && !ready_) {
    std::array<pollfd, 2> watched{{channel_interest(), {messages_.get(), POLLIN}}};
    if (!deadline.poll(watched)) return fail("srt-proxy did not start in time");
    if (watched[1].revents != 0 && !copy_available_messages()) break;
    send_available();
    if (auto received = receive_available(); !received) return failure_of(received);
  }
  if (ready_) return *ready_;
  copy_last_messages();
  return fail("srt-proxy failed to start");
}

pollfd PrivateProxy::channel_interest() const {
  return {channel_.get(), static_cast<short>(outgoing_.size() > 0 ? POLLIN | POLLOUT : POLLIN)};
}

void PrivateProxy::add_interests(std::vector<pollfd>& interests) const {
  interests.insert(interests.end(), {channel_interest(), {messages_.get(), POLLIN}});
  for (const auto& [use, fd] : sockets_) {
    if (use.role != control::Role::socket_source) interests.push_back({fd.get(), POLLIN});
  }
}

void PrivateProxy::attend(std::span<const pollfd> found) {
  if (found[0].revents != 0) {
    send_available();
    if (auto received = receive_available(); !received) abandon(received.error().message);
  }
  if (found[1].revents != 0 && messages_ && !copy_available_messages()) abandon("srt-proxy has ended");
  if (std::ranges::any_of(found.subspan(2), [](const pollfd& socket) { return socket.revents != 0; })) {
    if (auto started = start(); !started) errors_.report(started.error().message);
  }
}

void PrivateProxy::finish() {
  if (!sockets_.empty()) {  // The command may have connected, sent and ended since we last looked.
    std::vector<pollfd> found;
    add_interests(found);
    if (poll(found.data(), found.size(), 0) > 0) attend(found);
  }
  const Deadline deadline(max_finish_time);
  for (bool has_let_go = false; channel_;) {
    if (outgoing_.size() == 0 && !std::exchange(has_let_go, true)) shutdown(channel_.get(), SHUT_WR);
    pollfd watched = channel_interest();
    if (!deadline.poll({&watched, 1}) || !receive_available()) break;
    send_available();
  }
  if (channel_ && launch_.reporting.wanted()) {
    errors_.report("violations may be missing: srt-proxy did not send its last ones");
  }
}

void PrivateProxy::send_available() {
  if (!channel_) return;
  outgoing_.flush(channel_.get());
  if (outgoing_.size() > 0 || !update_) return;
  outgoing_.add(control::encode(control::Update{std::move(*update_)}));
  update_.reset();
  outgoing_.flush(channel_.get());
}

Result<> PrivateProxy::receive_available() {
  std::array<char, 256 * kib> buffer;
  const ssize_t size = recv(channel_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (size == 0 || (size < 0 && errno != EAGAIN)) channel_.reset();
  if (size <= 0) return {};
  incoming_.feed({buffer.data(), static_cast<std::size_t>(size)});
  for (;;) {
    auto frame = incoming_.next();
    if (!frame) return failure_of(frame);
    if (!*frame) return {};
    if (auto taken = take(**frame); !taken) return taken;
  }
}

Result<> PrivateProxy::take(std::string_view frame) {
  if (!ready_) {
    auto ready = control::decode_ready(frame);
    if (!ready) return failure_of(ready);
    ready_ = std::move(*ready);
    return {};
  }
  auto report = control::decode_report(frame);
  if (!report) return failure_of(report);
  if (auto* violation = std::get_if<Violation>(&*report)) violations_.add(std::move(*violation));
  if (const auto* lost = std::get_if<control::Lost>(&*report)) violations_.count_lost(lost->count);
  return {};
}

void PrivateProxy::abandon(std::string_view why) {
  process_.reset();
  channel_.reset();
  messages_.reset();
  errors_.report(fmt::format("{}, so the command has no network", why));
}

// A proxy that gives up closes the channel before it says why.
void PrivateProxy::copy_last_messages() {
  const Deadline deadline(max_finish_time);
  pollfd watched{messages_.get(), POLLIN};
  while (deadline.poll({&watched, 1}) && copy_available_messages()) continue;
}

// Returns whether there may be more later.
bool PrivateProxy::copy_available_messages() {
  std::array<char, 256 * kib> buffer;
  const ssize_t size = recv(messages_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (size > 0) errors_.offer({buffer.data(), static_cast<std::size_t>(size)});
  return size > 0 || (size < 0 && errno == EAGAIN);
}

}  // namespace srt::launcher
