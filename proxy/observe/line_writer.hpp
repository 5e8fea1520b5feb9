#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/fd.hpp"
#include "base/units.hpp"

namespace srt {

// Writes lines from a thread of its own, so that a reader who stalls holds up nobody. Safe to use from any thread.
class LineWriter {
 public:
  LineWriter(int fd, std::size_t max_queued);
  ~LineWriter();  // Waits a second at most for what is queued.

  void write(std::string_view line);
  // Takes effect between two lines. The writer keeps the file open.
  void switch_to(Fd file);

  // Lines dropped because too much was queued, or because they could not be written.
  [[nodiscard]] std::uint64_t lost() const;

 private:
  // Shared with the thread, which outlives us if it is stuck in a write.
  struct Queue {
    std::mutex mutex;
    std::condition_variable changed;
    std::string lines;
    Fd next_file;
    std::uint64_t lost = 0;
    bool writing = false;
    bool closed = false;
  };

  static void pour(const std::shared_ptr<Queue>& queue, int fd);

  int fd_;
  std::size_t max_queued_;
  std::shared_ptr<Queue> queue_;
  std::once_flag started_;
};

}  // namespace srt
