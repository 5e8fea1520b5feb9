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
  ~LineWriter() { close(); }

  // Without this, write() tries to start the thread, and lines wait until it can.
  [[nodiscard]] Result<> start();
  void close();  // Waits a second at most for what is queued, and counts the rest as lost.

  void write(std::string_view line);
  // Takes effect between two lines. The writer keeps the file open.
  void switch_to(Fd file);

  // Lines dropped because too much was queued, or because they could not be written.
  struct Losses {
    std::uint64_t lines = 0;
    int error = 0;  // Of the last.
  };
  [[nodiscard]] Losses losses() const;

 private:
  // Shared with the thread, which outlives us if it is stuck in a write.
  struct Queue {
    std::mutex mutex;
    std::condition_variable changed;
    std::string lines;
    Fd next_file;
    Losses losses;
    std::size_t unwritten = 0;  // Lines, whether queued or with the thread.
    bool started = false;
    bool writing = false;
    bool closed = false;
  };

  [[nodiscard]] Result<> start_locked();
  static void pour(const std::shared_ptr<Queue>& queue, int fd);

  int fd_;
  std::size_t max_queued_;
  std::shared_ptr<Queue> queue_;
};

}  // namespace srt
