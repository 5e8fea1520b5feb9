#include "proxy/server/spawner.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <map>
#include <set>

#include "base/frame.hpp"
#include "policy/settings/profiles.hpp"
#include "proxy/os/process.hpp"
#include "proxy/record/log.hpp"
#include "proxy/server/decider_process.hpp"
#include "proxy/server/settings_file.hpp"

namespace srt {
namespace {

constexpr const char* channel_variable = "SRT_PROXY_UPGRADE_FD";
constexpr int handed_fd = 3;

// Signals that are sent to the proxy by its name reach us too.
constexpr std::array signals_for_the_proxy{SIGHUP, SIGTERM, SIGINT, SIGUSR2};

// It is nobody's child, so that a service manager can take it for the main process.
void run_successor(char* const* argv, const Fd& channel) {
  const pid_t parent = ::fork();
  if (parent != 0) {
    if (parent > 0) ::waitpid(parent, nullptr, 0);
    return;
  }
  if (::fork() != 0) std::_Exit(0);
  std::string frame;
  append_frame(frame, std::to_string(::getpid()));
  for (const int number : signals_for_the_proxy) std::signal(number, SIG_DFL);
  if (write_all(channel.get(), frame) && ::dup2(channel.get(), handed_fd) == handed_fd &&
      ::setenv(channel_variable, std::to_string(handed_fd).c_str(), /*replace=*/1) == 0) {
    ::execvp(argv[0], argv);
  }
  Log::announce("cannot run {}: {}", argv[0], errno_text(errno));
  std::_Exit(1);
}

// The process that is split off. It has one thread, and blocks.
class SpawnerProcess {
 public:
  SpawnerProcess(std::string settings_path, char* const* argv)
      : settings_path_(std::move(settings_path)), argv_(argv) {}

  void serve(int socket) {
    for (std::string buffer(128 * kib, '\0'); true;) {
      std::vector<Fd> passed;
      const long size = receive_with_fds(socket, buffer, passed);
      if (size <= 0) return;
      std::string_view order(buffer.data(), size);
      const std::string_view verb = take_until(order, ' ');
      const std::string id(take_until(order, ' '));
      if (verb == "stop") deciders_.erase(id);
      if (verb == "upgrade" && !passed.empty()) run_successor(argv_, passed.front());
      if (verb != "start" || passed.empty()) continue;
      if (const Result<> started = start_decider(id, std::string(order), passed.front()); !started)
        Log::announce_error(started.error());
    }
  }

 private:
  Result<> start_decider(const std::string& id, const std::string& command, const Fd& link) {
    if (auto read = commands_.contains(command) ? Result<>() : read_commands(); !read) return read;
    if (!commands_.contains(command)) return fail("{} no longer names that decider", settings_path_);
    auto loop = Loop::create();
    auto process = loop ? DeciderProcess::start(**loop, command, directory_of(settings_path_), link) : failure_of(loop);
    if (!process) return failure_of(process);
    deciders_[id] = std::move(*process);
    return {};
  }

  // The proxy may have been taken over, so its word is not enough.
  Result<> read_commands() {
    if (auto loaded = load_with_profiles({settings_path_}, read_regular_file, Program::proxy)) {
      for (const auto* list : {&loaded->settings.templates, &loaded->settings.workloads}) {
        for (const WorkloadSettings& each : *list) commands_.insert(each.decider ? each.decider->command : "");
      }
    } else {
      return fail("cannot start a decider unless the settings can be read again: {}", loaded.error().message);
    }
    release_free_memory();
    return {};
  }

  std::string settings_path_;
  char* const* argv_;
  std::set<std::string> commands_;
  std::map<std::string, std::unique_ptr<DeciderProcess>> deciders_;
};

}  // namespace

Result<Fd> make_socket_pair(int type, Fd& theirs) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data()) != 0)
    return fail_errno("cannot make a pair of sockets");
  theirs.reset(ends[1]);
  std::ignore = set_nonblocking(ends[0]);
  return Fd(ends[0]);
}

Result<std::unique_ptr<Spawner>> Spawner::start(const std::string& settings_path, char* const* argv) {
  Fd theirs;
  auto ours = make_socket_pair(SOCK_SEQPACKET, theirs);
  if (!ours) return failure_of(ours);
  const pid_t pid = ::fork();
  if (pid < 0) return fail_errno("cannot start a process");
  if (pid > 0) return std::unique_ptr<Spawner>(new Spawner(pid, std::move(*ours)));

  for (const int number : signals_for_the_proxy) std::signal(number, SIG_IGN);
  std::ignore = forbid_core_dumps();  // Its environment may hold secrets.
  ours->reset();
  ::dup2(theirs.get(), handed_fd);
  ::fcntl(handed_fd, F_SETFD, FD_CLOEXEC);
  close_all_above(handed_fd);
  SpawnerProcess(settings_path, argv).serve(handed_fd);
  std::_Exit(0);
}

// It gives each decider a second to leave, and may itself hang on the settings file.
Spawner::~Spawner() {
  ::shutdown(socket_.get(), SHUT_WR);
  pollfd gone{socket_.get(), POLLIN};
  if (::poll(&gone, 1, 2000) == 1) ::waitpid(pid_, nullptr, 0);
}

Result<> Spawner::send(std::string_view order, std::span<const int> descriptors) {
  const Result<> sent = send_with_fds(socket_.get(), order, descriptors);
  return sent ? sent : fail("cannot reach the process that starts programs: {}", sent.error().message);
}

Result<std::unique_ptr<Spawner::Child>> Spawner::start_decider(std::string_view command, const Fd& link) {
  if (auto sent = send(fmt::format("start {} {}", ++last_id_, command), std::array{link.get()}); !sent)
    return failure_of(sent);
  return std::make_unique<Child>(*this, last_id_);
}

Spawner::Child::~Child() {
  unless_out_of_memory([&] { std::ignore = spawner_.send(fmt::format("stop {}", id_), {}); });
}

Result<> Spawner::start_successor(const Fd& channel) { return send("upgrade", std::array{channel.get()}); }

Fd Spawner::take_channel_to_predecessor() {
  if (std::getenv(channel_variable) == nullptr) return {};
  ::unsetenv(channel_variable);
  return Fd(::fcntl(handed_fd, F_SETFD, FD_CLOEXEC) == 0 ? handed_fd : -1);
}

}  // namespace srt
