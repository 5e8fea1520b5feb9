#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/units.hpp"

namespace srt {

// Writes lines from a thread of its own, so that a reader who stalls holds up nobody. Safe to use from any thread.
class LineWriter {
 public:
  static constexpr std::size_t max_queued = 1 * mib;

  explicit LineWriter(int fd);
  ~LineWriter();  // Waits a second at most for what is queued.

  // False if the line was dropped because too much is queued.
  bool write(std::string_view line);

 private:
  // Shared with the thread, which outlives us if it is stuck in a write.
  struct Queue {
    std::mutex mutex;
    std::condition_variable changed;
    std::string lines;
    bool writing = false;
    bool closed = false;
  };

  static void pour(const std::shared_ptr<Queue>& queue, int fd);

  int fd_;
  std::shared_ptr<Queue> queue_;
  std::once_flag started_;
};

}  // namespace srt
