#include "proxy/observe/line_writer.hpp"

#include <thread>

#include "base/fd.hpp"

namespace srt {

LineWriter::LineWriter(int fd) : fd_(fd), queue_(std::make_shared<Queue>()) {}

LineWriter::~LineWriter() {
  std::unique_lock lock(queue_->mutex);
  queue_->closed = true;
  queue_->changed.notify_all();
  queue_->changed.wait_for(lock, std::chrono::seconds(1), [&] { return queue_->lines.empty() && !queue_->writing; });
}

bool LineWriter::write(std::string_view line) {
  // Started late, because every system call on a descriptor costs more once a process has a second thread.
  std::call_once(started_, [&] { std::thread(pour, queue_, fd_).detach(); });
  const std::lock_guard lock(queue_->mutex);
  if (queue_->lines.size() + line.size() >= max_queued) return false;
  queue_->lines.append(line).push_back('\n');
  queue_->changed.notify_all();
  return true;
}

void LineWriter::pour(const std::shared_ptr<Queue>& queue, int fd) {
  std::unique_lock lock(queue->mutex);
  while (true) {
    queue->changed.wait(lock, [&] { return !queue->lines.empty() || queue->closed; });
    if (queue->lines.empty()) return;
    const std::string lines = std::exchange(queue->lines, {});
    queue->writing = true;
    lock.unlock();
    std::ignore = write_all(fd, lines);  // There is nowhere else to complain.
    lock.lock();
    queue->writing = false;
    queue->changed.notify_all();
  }
}

}  // namespace srt
