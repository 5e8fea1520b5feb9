// The calls that open a file in order to write it, or that may make it.
#include <linux/openat2.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <csignal>

#include "launcher/linux/broker/handler.hpp"

namespace srt::launcher {
namespace {

constexpr int max_open_attempts = 16;
constexpr int restart_unless_handled = 512;  // The kernel's ERESTARTSYS.

// Interrupts what this thread waits in, a hundred times a second.
class Ticker {
 public:
  Ticker() {
    constexpr timespec interval{.tv_nsec = 10'000'000};
    sigevent event{.sigev_signo = SIGALRM, .sigev_notify = SIGEV_THREAD_ID};
    event._sigev_un._tid = gettid();
    const itimerspec times{interval, interval};
    is_set_ = timer_create(CLOCK_MONOTONIC, &event, &timer_) == 0;
    if (is_set_) timer_settime(timer_, 0, &times, nullptr);
  }
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;
  ~Ticker() {
    if (is_set_) timer_delete(timer_);
  }

 private:
  timer_t timer_{};
  bool is_set_ = false;
};

}  // namespace

struct Handler::Opening {
  open_how how;
  bool is_strict;  // openat2 refuses what openat overlooks.

  [[nodiscard]] bool has(int flags) const { return (how.flags & flags) == static_cast<std::uint64_t>(flags); }
  [[nodiscard]] bool writes() const { return (how.flags & (O_ACCMODE | O_TRUNC)) != 0; }

  [[nodiscard]] OrErrno<Fd> open(int directory, const std::string& name, int added, int removed = 0) const {
    const open_how ours{(how.flags | added | O_CLOEXEC | O_NOCTTY) & ~static_cast<std::uint64_t>(removed), how.mode};
    const long fd = is_strict ? syscall(SYS_openat2, directory, name.c_str(), &ours, sizeof ours)
                              : syscall(SYS_openat, directory, name.c_str(), ours.flags, ours.mode);
    return fd < 0 ? OrErrno<Fd>(last_errno()) : Fd(static_cast<int>(fd));
  }
  [[nodiscard]] OrErrno<Fd> open_again(const Fd& file) const {
    return open(AT_FDCWD, path_through(file), 0, O_NOFOLLOW);
  }
};

Handler::Outcome Handler::handle(const call::Open& call) {
  Opening opening{{call.flags, call.mode}, call.how.has_value()};
  if (call.how) {
    // A larger one has members that we do not know, and the kernel accepts it only if they are zero.
    if (call.how->second < sizeof opening.how) return Reply::proceed;
    if (auto read = caller_.read(call.how->first, std::as_writable_bytes(std::span(&opening.how, 1))); !read)
      return failure_of(read);
  }
  if (opening.has(O_PATH) || (!opening.writes() && !opening.has(O_CREAT))) return Reply::proceed;
  Operand operand = call.file;
  operand.follows_link = !opening.has(O_NOFOLLOW) && !opening.has(O_CREAT | O_EXCL);
  auto name = locator_.read(operand, opening.how.resolve);
  if (!name) return failure_of(name);
  if ((name->text == "/dev/null" || name->text == "/dev/tty") && !name->start) return Reply::proceed;  // Every shell's.

  // Another caller or the host may make the file between our look and our call. It is then judged again.
  for (int attempt = 1;; ++attempt) {
    Shared lock(state_.names);
    auto place = find(*name);
    if (!place) return failure_of(place);
    if (is_left_to_kernel(*place)) return Reply::proceed;
    if (opening.has(O_TMPFILE)) return open_unnamed(*place, opening);
    if (place->ends_in_slash || place->is(S_IFDIR) || opening.has(O_DIRECTORY)) return Reply::proceed;  // To fail.
    if (place->status) return open_existing(*place, opening, lock);
    const Outcome outcome = open_new(*place, opening);
    if (outcome != std::unexpected(EEXIST) || opening.has(O_EXCL) || attempt == max_open_attempts) return outcome;
  }
}

Handler::Outcome Handler::open_new(const Place& place, const Opening& opening) {
  if (!opening.has(O_CREAT)) return std::unexpected(ENOENT);
  const Verdict verdict =
      state_.rules.ask([&](const Judge& judge) { return judge.change(Change::make_file, place.path); });
  if (auto outcome = settle(verdict)) return *outcome;
  if (auto adopted = adopt_umask(); !adopted) return failure_of(adopted);
  OrErrno<Fd> file = opening.open(place.directory.get(), place.name, O_EXCL);
  if (!file) return failure_of(file);
  note_made(place, verdict);
  if (!verdict.content) return hand_over(std::move(file), opening, static_cast<mode_t>(opening.how.mode));

  // The caller writes into a file that nobody reads.
  const auto written = write_all(file->get(), *verdict.content);
  Fd dummy(written ? memfd_create("unread", MFD_CLOEXEC) : -1);
  return dummy ? hand_over(std::move(dummy), opening, 0) : std::unexpected(EIO);
}

Handler::Outcome Handler::open_existing(Place& place, const Opening& opening, Shared& lock) {
  if (opening.has(O_CREAT | O_EXCL)) return std::unexpected(EEXIST);
  if (place.is(S_IFLNK)) return std::unexpected(ELOOP);
  if (!opening.writes()) return Reply::proceed;
  if (auto outcome = settle(verdict_on(Change::write, place))) return *outcome;
  const mode_t mode = place.status ? place.status->stx_mode : 0;
  if (S_ISFIFO(mode)) {
    if (auto held = place.hold(); !held) return failure_of(held);
    lock.unlock();
    return open_fifo(place.file, opening);
  }
  if (!place.directory) return hand_over(opening.open_again(place.file), opening, mode);
  // By its name, so that the kernel's rules for shared directories apply. It could be made only if the host has just
  // removed it.
  if (auto adopted = opening.has(O_CREAT) ? adopt_umask() : OrErrno<>(); !adopted) return failure_of(adopted);
  return hand_over(opening.open(place.directory.get(), place.name, O_NOFOLLOW), opening, mode);
}

Handler::Outcome Handler::open_unnamed(Place& place, const Opening& opening) {
  if (!place.is(S_IFDIR)) return Reply::proceed;
  const std::string inside = join(place.path, "#unnamed");
  if (auto outcome =
          settle(state_.rules.ask([&](const Judge& judge) { return judge.change(Change::make_file, inside); })))
    return *outcome;
  if (auto adopted = adopt_umask(); !adopted) return failure_of(adopted);
  if (auto held = place.hold(); !held) return failure_of(held);
  return hand_over(opening.open_again(place.file), opening, static_cast<mode_t>(opening.how.mode));
}

// It waits for a reader. Only a fatal signal reaches the caller meanwhile, so we look out for the others.
Handler::Outcome Handler::open_fifo(const Fd& fifo, const Opening& opening) {
  OrErrno<Fd> file = std::unexpected(EINTR);
  for (const Ticker ticker; !file && file.error() == EINTR && is_waiting();) {
    file = opening.open_again(fifo);
    if (!file && file.error() == EINTR && caller_.has_signal_to_handle())
      return std::unexpected(restart_unless_handled);
  }
  return hand_over(std::move(file), opening, 0);
}

// While we have a file open, it cannot be executed and the caller's lock on it outlasts the caller's close. So we close
// ours before the caller runs on. That costs a second exchange, which a new file that is only to be filled is spared.
Handler::Outcome Handler::hand_over(OrErrno<Fd> file, const Opening& opening, mode_t mode) {
  if (!file) return failure_of(file);
  const bool is_program = (mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0;
  const bool closes_first = is_program || !opening.has(O_WRONLY | O_EXCL);
  seccomp_notif_addfd addition{.id = id_,
                               .flags = closes_first ? 0U : static_cast<std::uint32_t>(SECCOMP_ADDFD_FLAG_SEND),
                               .srcfd = static_cast<std::uint32_t>(file->get()),
                               .newfd_flags = opening.has(O_CLOEXEC) ? static_cast<std::uint32_t>(O_CLOEXEC) : 0};
  count_as_free();
  const int number = ioctl(state_.listener.get(), SECCOMP_IOCTL_NOTIF_ADDFD, &addition);
  if (number < 0) return last_errno();
  file->reset();
  seccomp_notif_resp response{.id = id_, .val = number};
  if (closes_first) ioctl(state_.listener.get(), SECCOMP_IOCTL_NOTIF_SEND, &response);
  return Reply::sent;
}

}  // namespace srt::launcher
