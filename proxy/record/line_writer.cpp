#include "proxy/record/line_writer.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <functional>
#include <thread>

#include "base/units.hpp"
#include "proxy/io/loop.hpp"

namespace srt {
namespace {

// A file, and whether a failure has left half a line in it.
class Output {
 public:
  // A write that is held up is abandoned once `superseded` says so.
  Output(int fd, std::function<bool()> superseded) : fd_(fd), superseded_(std::move(superseded)) {}

  void switch_to(Fd file) {
    struct stat before{};
    struct stat after{};
    const bool is_same = ::fstat(fd_, &before) == 0 && ::fstat(file.get(), &after) == 0 &&
                         before.st_dev == after.st_dev && before.st_ino == after.st_ino;
    mid_line_ = mid_line_ && is_same;
    fd_ = file.get();
    file_ = std::move(file);
  }

  // Returns how many of the lines did not go out whole.
  std::size_t write(std::string_view lines) {
    std::string_view line_end = "\n";
    if (mid_line_) send(line_end);
    if (!mid_line_) send(lines);
    return std::ranges::count(lines, '\n');
  }

 private:
  // During an upgrade two processes write here, and a pipe keeps only short writes together.
  [[nodiscard]] std::size_t size_of_next_write(std::string_view bytes) const {
    if (bytes.size() <= PIPE_BUF || ::lseek(fd_, 0, SEEK_CUR) >= 0) return bytes.size();
    const std::size_t last = bytes.rfind('\n', PIPE_BUF - 1);
    return std::min(last != std::string_view::npos ? last : bytes.find('\n'), bytes.size() - 1) + 1;
  }

  void send(std::string_view& bytes) {
    while (!bytes.empty()) {
      const auto count = ::write(fd_, bytes.data(), size_of_next_write(bytes));
      if (count < 0 && (errno == EINTR || (errno == EAGAIN && await_room()))) continue;
      if (count <= 0) return;
      mid_line_ = bytes[count - 1] != '\n';
      bytes.remove_prefix(count);
    }
  }

  [[nodiscard]] bool await_room() const {
    constexpr int between_looks_ms = 100;
    pollfd room{fd_, POLLOUT};
    return ::poll(&room, 1, between_looks_ms) != 0 || !superseded_();
  }

  int fd_;
  std::function<bool()> superseded_;
  Fd file_;
  bool mid_line_ = false;
};

}  // namespace

LineWriter::LineWriter(int fd, std::size_t max_queued)
    : fd_(fd), max_queued_(max_queued), queue_(std::make_shared<Queue>()) {}

Result<> LineWriter::start() {
  const std::lock_guard lock(queue_->mutex);
  return start_locked();
}

Result<> LineWriter::start_locked() {
  try {
    if (!queue_->started) std::thread(pour, queue_, fd_).detach();
    queue_->started = true;
    return {};
  } catch (const std::system_error& error) {
    return fail("cannot start a thread: {}", error.what());
  }
}

void LineWriter::close() {
  std::unique_lock lock(queue_->mutex);
  if (std::exchange(queue_->closed, true)) return;
  queue_->changed.notify_all();
  if (queue_->changed.wait_for(lock, std::chrono::seconds(1),
                               [&] { return queue_->lines.empty() && !queue_->writing; }))
    return;
  queue_->losses = {queue_->losses.lines + queue_->unwritten, EAGAIN};
}

void LineWriter::write(std::string_view line) {
  const std::lock_guard lock(queue_->mutex);
  std::ignore = start_locked();
  std::string& lines = queue_->lines;
  bool fits = false;
  unless_out_of_memory([&] {
    if (lines.size() + line.size() >= max_queued_) return;
    lines.reserve(lines.size() + line.size() + 1);
    fits = true;
  });
  if (fits) lines.append(line).push_back('\n');
  queue_->unwritten += fits ? 1 : 0;
  if (!fits) queue_->losses = {queue_->losses.lines + 1, ENOBUFS};
  if (!queue_->writing) queue_->changed.notify_all();
}

void LineWriter::switch_to(Fd file) {
  const std::lock_guard lock(queue_->mutex);
  queue_->next_file = std::move(file);
  queue_->changed.notify_all();
}

LineWriter::Losses LineWriter::losses() const {
  const std::lock_guard lock(queue_->mutex);
  return queue_->losses;
}

void LineWriter::pour(const std::shared_ptr<Queue>& queue, int fd) {
  constexpr std::chrono::milliseconds rest(1);  // Under load, lines then gather into few writes and few wake-ups.
  constexpr std::size_t max_kept_buffer = 256 * kib;
  Output output(fd, [&] {
    const std::lock_guard lock(queue->mutex);
    return static_cast<bool>(queue->next_file);
  });
  std::string lines;
  std::unique_lock lock(queue->mutex);
  while (!queue->closed || !queue->lines.empty()) {
    queue->changed.wait(lock, [&] { return !queue->lines.empty() || queue->next_file || queue->closed; });
    lines.swap(queue->lines);  // The two buffers keep their sizes.
    const std::size_t taken = queue->unwritten;
    Fd next_file = std::move(queue->next_file);
    queue->writing = true;
    lock.unlock();
    if (next_file) output.switch_to(std::move(next_file));
    const std::size_t lost = output.write(lines);
    const int error = errno;
    lines.clear();
    if (lines.capacity() > max_kept_buffer) lines.shrink_to_fit();
    std::this_thread::sleep_for(rest);
    lock.lock();
    if (lost > 0) queue->losses = {queue->losses.lines + lost, error};
    queue->unwritten -= taken;
    queue->writing = false;
    queue->changed.notify_all();
  }
}

}  // namespace srt
