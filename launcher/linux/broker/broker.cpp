#include "launcher/linux/broker/broker.hpp"

#include <linux/nsfs.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>

#include <atomic>

#include "launcher/linux/broker/handler.hpp"
#include "launcher/linux/privileges.hpp"
#include "launcher/linux/process.hpp"
#include "launcher/linux/report.hpp"

namespace srt::launcher {
namespace {

constexpr int max_broker_threads = 1024;

// From Linux 6.6, the command and the broker can hand a processor straight to each other.
constexpr unsigned long set_listener_flags = SECCOMP_IOW(4, __u64);
constexpr unsigned long wake_synchronously = 1;

// A signal can fail a call with EINTR until we have received it. So one thread is always free to receive.
class BrokerThreads {
 public:
  explicit BrokerThreads(BrokerState& state) : state_(state) {}

  [[noreturn]] void run() {
    add_thread();  // While the command loads. Its first call would have to wait for that.
    serve();
  }

 private:
  [[noreturn]] void serve() {
    if (unshare(CLONE_FS) != 0 || fchdir(state_.own_descriptors.get()) != 0) _exit(launch_failed);
    for (Handler handler(state_);;) {
      seccomp_notif notification{};
      if (ioctl(state_.listener.get(), SECCOMP_IOCTL_NOTIF_RECV, &notification) != 0) {
        end_if_unused();
        continue;
      }
      if (--state_.free_threads == 0) add_thread();
      handler.answer(notification);
    }
  }

  void end_if_unused() const {
    if (errno != ENOENT && errno != EINTR) _exit(launch_failed);
    pollfd listener{state_.listener.get(), POLLIN};
    if (poll(&listener, 1, 0) == 1 && (listener.revents & POLLHUP) != 0) _exit(0);
  }

  // Without one, calls only have to wait.
  void add_thread() {
    const auto begin = [](void* threads) -> void* { static_cast<BrokerThreads*>(threads)->serve(); };
    pthread_t thread{};
    ++state_.free_threads;
    if (++threads_ <= max_broker_threads && pthread_create(&thread, nullptr, begin, this) == 0) return;
    --threads_;
    --state_.free_threads;
  }

  BrokerState& state_;
  std::atomic<int> threads_ = 1;
};

std::vector<FileId> writable_streams() {
  std::vector<FileId> streams;
  for (const int stream : standard_streams) {
    const auto status = status_at(stream, "");
    if (status && (fcntl(stream, F_GETFL) & O_ACCMODE) != O_RDONLY) streams.emplace_back(*status);
  }
  return streams;
}

// The terminal's signals are for the command. SIGALRM only interrupts a wait.
void detach_from_caller() {
  setsid();
  struct sigaction interrupt{};
  interrupt.sa_handler = [](int /*signal*/) {};
  sigaction(SIGALRM, &interrupt, nullptr);
  sigset_t others;
  sigfillset(&others);
  sigdelset(&others, SIGALRM);
  sigprocmask(SIG_SETMASK, &others, nullptr);
  allow_more_descriptors();
}

Result<> join_sandbox(const Fd& mounts) {
  const Fd users(ioctl(mounts.get(), NS_GET_USERNS));
  if (!users || setns(users.get(), CLONE_NEWUSER) != 0 || setns(mounts.get(), CLONE_NEWNS) != 0) {
    return fail_errno("the broker cannot join the sandbox");
  }
  if (!keep_only_tracing(false) || prctl(PR_SET_DUMPABLE, 0) != 0)
    return fail_errno("the broker cannot drop its privileges");
  return {};
}

}  // namespace

void run_broker(const Plan& plan, Channel init, Channel supervisor) {
  const pid_t parent = getppid();
  std::vector<FileId> streams = writable_streams();
  close_all_except({init.fd(), supervisor.fd()});
  detach_from_caller();
  const Fd host_root = open_without_links(AT_FDCWD, "/", O_PATH);
  Fd host_proc = at(host_root, "proc");
  Fd own_descriptors(openat(host_proc.get(), "self/fd", O_PATH | O_CLOEXEC));

  auto message = init.receive(Channel::Wait::yes);
  if (!message || message->fds.size() != 2) _exit(0);  // The command never came to run.
  if (auto joined = during(Stage::confinement, join_sandbox(message->fds[1])); !joined) {
    supervisor.send(joined.error());
    _exit(launch_failed);
  }
  if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent) _exit(launch_failed);

  const HostFiles host(host_root);
  LiveRules rules(plan.files, host);
  BrokerState state{.plan = plan,
                    .listener = std::move(message->fds[0]),
                    .host_proc = std::move(host_proc),
                    .own_descriptors = std::move(own_descriptors),
                    .streams = std::move(streams),
                    .host = host,
                    .rules = rules,
                    .reports = supervisor,
                    .init = init};
  ioctl(state.listener.get(), set_listener_flags, wake_synchronously);
  BrokerThreads(state).run();
}

}  // namespace srt::launcher
