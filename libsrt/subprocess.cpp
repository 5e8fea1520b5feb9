#include "libsrt/subprocess.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/units.hpp"
#include "launcher/linux/process.hpp"

namespace srt::library {
namespace {

constexpr std::size_t max_output = 64 * kib;

// The arguments of posix_spawn(), and the first error in making them.
class Spawner {
 public:
  Spawner() {
    sigset_t signals;
    check(posix_spawn_file_actions_init(&actions_));
    check(posix_spawnattr_init(&attributes_));
    sigemptyset(&signals);
    check(posix_spawnattr_setsigmask(&attributes_, &signals));
    sigfillset(&signals);
    check(posix_spawnattr_setsigdefault(&attributes_, &signals));
    check(posix_spawnattr_setflags(&attributes_, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF));
    check(posix_spawn_file_actions_addchdir_np(&actions_, "/"));
  }
  ~Spawner() {
    posix_spawnattr_destroy(&attributes_);
    posix_spawn_file_actions_destroy(&actions_);
  }

  // They become 1, 2 and so on. Each is first copied beyond those numbers, where placing another cannot overwrite it.
  void give(std::span<const int> descriptors) {
    const int end = static_cast<int>(descriptors.size()) + 1;
    for (int place = 1; place < end; ++place) {
      const Fd& copy = copies_.emplace_back(::fcntl(descriptors[place - 1], F_DUPFD_CLOEXEC, end));
      check(copy ? posix_spawn_file_actions_adddup2(&actions_, copy.get(), place) : errno);
    }
    check(posix_spawn_file_actions_addopen(&actions_, STDIN_FILENO, "/dev/null", O_RDONLY, 0));
    check(posix_spawn_file_actions_addclosefrom_np(&actions_, end));
  }

  Result<pid_t> spawn(std::vector<std::string>& argv, std::vector<std::string>& environment) {
    pid_t id = 0;
    if (error_ == 0) {
      error_ = posix_spawn(&id, argv.front().c_str(), &actions_, &attributes_, launcher::c_strings(argv).data(),
                           launcher::c_strings(environment).data());
    }
    if (error_ != 0) return fail("cannot run {}: {}", argv.front(), errno_text(error_));
    return id;
  }

 private:
  void check(int error) {
    if (error_ == 0) error_ = error;
  }

  posix_spawn_file_actions_t actions_{};
  posix_spawnattr_t attributes_{};
  std::vector<Fd> copies_;
  int error_ = 0;
};

}  // namespace

Result<std::pair<Fd, Fd>> make_socket_pair() {
  auto pair = launcher::make_channel();
  if (!pair) return pair;
  // A host that has closed a standard stream may still write to that number.
  for (Fd* end : {&pair->first, &pair->second}) {
    if (end->get() <= STDERR_FILENO) end->reset(::fcntl(end->get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
    if (!*end) return fail_errno("cannot make a socket pair");
  }
  return pair;
}

Result<std::unique_ptr<Subprocess>> Subprocess::start(std::vector<std::string> argv,
                                                      std::vector<std::string> environment,
                                                      std::span<const int> passed) {
  auto output = make_socket_pair();
  if (!output) return failure_of(output);
  std::vector<int> descriptors(2, output->second.get());
  descriptors.insert(descriptors.end(), passed.begin(), passed.end());
  Spawner spawner;
  spawner.give(descriptors);
  auto id = spawner.spawn(argv, environment);
  if (!id) return failure_of(id);
  return std::make_unique<Subprocess>(*id, std::move(output->first));
}

void Subprocess::read_output() {
  std::array<char, 4 * kib> buffer;
  const ssize_t size = ::recv(output_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
  if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR)) output_.reset();
  if (size > 0) text_.append(buffer.data(), size);
  if (text_.size() > max_output) text_.erase(0, text_.size() - max_output);
}

std::string Subprocess::finish(std::chrono::milliseconds patience) {
  using namespace std::chrono;
  const auto deadline = steady_clock::now() + patience;
  for (auto left = patience; output_ && left > 0ms; left = ceil<milliseconds>(deadline - steady_clock::now())) {
    pollfd watched{output_.get(), POLLIN};
    if (::poll(&watched, 1, static_cast<int>(left.count())) > 0) read_output();
  }
  const pid_t id = std::exchange(id_, 0);
  int status = 0;
  // The host may have reaped it, and then the id is no longer ours to signal.
  pid_t reaped = id > 0 ? ::waitpid(id, &status, WNOHANG) : -1;
  if (reaped == 0) {
    ::kill(id, SIGKILL);
    reaped = static_cast<pid_t>(TEMP_FAILURE_RETRY(::waitpid(id, &status, 0)));
  }
  if (reaped < 0) return "ended";
  if (WIFSIGNALED(status)) return fmt::format("was killed by signal {}", WTERMSIG(status));
  return fmt::format("exited with status {}", WEXITSTATUS(status));
}

}  // namespace srt::library
