#include "launcher/supervisor/report_writer.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <limits>

#include "base/frame.hpp"
#include "base/units.hpp"
#include "launcher/linux/deadline.hpp"

namespace srt::launcher {
namespace {

constexpr std::size_t max_waiting = 16 * mib;
constexpr std::chrono::seconds patience_after_signal(2);

bool write_patiently(int destination, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(destination, bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(count);
    } else if (errno == EAGAIN) {  // Whoever shares the descriptor has made it non-blocking.
      pollfd room{destination, POLLOUT};
      poll(&room, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

// Returns the first error number, or 0.
int transcribe(int channel, int destination) {
  FrameReader frames(std::numeric_limits<std::size_t>::max());
  std::array<char, 64 * kib> buffer;
  int error = 0;
  for (ssize_t size = 0; (size = read(channel, buffer.data(), buffer.size())) > 0;) {
    frames.feed({buffer.data(), static_cast<std::size_t>(size)});
    while (const auto text = frames.next().value_or(std::nullopt)) {
      if (!write_patiently(destination, *text) && error == 0) error = errno;
    }
  }
  return error;
}

}  // namespace

bool ReportWriter::offer(std::string_view text) {
  if (waiting_.size() >= max_waiting) return false;
  add(text);
  return true;
}

void ReportWriter::add(std::string_view text) {
  if (text.empty()) return;
  if (!process_ && started_) started_ = start();
  std::string frame;
  append_frame(frame, text);
  waiting_.add(frame);
  flush();
}

void ReportWriter::report(std::string_view text) { offer(fmt::format("srt-launch: {}\n", text)); }

Result<> ReportWriter::start() {
  auto ends = make_channel();
  if (!ends) return failure_of(ends);
  auto child = Child::fork();
  if (!child) return fail("cannot start a process: {}", child.error().message);
  if (!*child) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close_all_except({ends->second.get(), destination_});
    _exit(transcribe(ends->second.get(), destination_));
  }
  process_.emplace(std::move(**child));
  channel_ = std::move(ends->first);
  return {};
}

Result<> ReportWriter::finish(int signals, bool hurried) {
  if (!process_) return started_;
  Deadline deadline = hurried ? Deadline(patience_after_signal) : Deadline();
  for (;;) {
    flush();
    if (waiting_.size() == 0) channel_.reset();
    std::array<pollfd, 3> watched{
        {{process_->exit_fd(), POLLIN}, {deadline.is_set() ? -1 : signals, POLLIN}, interest()}};
    if (!deadline.poll(watched)) return fail("its reader is too slow");
    if (watched[0].revents != 0) break;
    if (watched[1].revents != 0) deadline = Deadline(patience_after_signal);
  }
  const int status = process_->wait();
  process_.reset();
  if (WIFSIGNALED(status)) return fail("the process that wrote it died of signal {}", WTERMSIG(status));
  if (status != 0) return fail("{}", errno_text(WEXITSTATUS(status)));
  return {};
}

}  // namespace srt::launcher
