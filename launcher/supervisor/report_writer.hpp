#pragma once

#include <poll.h>

#include <optional>
#include <string_view>

#include "launcher/linux/process.hpp"
#include "launcher/supervisor/outbox.hpp"

// The supervisor passes signals on and takes the broker's reports, so it must never wait for a reader.
namespace srt::launcher {

// Writes to a descriptor that may block and cannot be made not to, since others share it. A process of its own does
// the waiting; it starts with the first text.
class ReportWriter {
 public:
  explicit ReportWriter(int destination) : destination_(destination) {}

  // Each text is one write. False if it was dropped, because too much is waiting already.
  bool offer(std::string_view text);
  void add(std::string_view text);     // However much is waiting.
  void report(std::string_view text);  // Offers a message in the launcher's name.

  [[nodiscard]] pollfd interest() const { return {waiting_.size() > 0 ? channel_.get() : -1, POLLOUT}; }
  void flush() { waiting_.flush(channel_.get()); }

  // Waits until all is written. Once `signals` is readable, or if `hurried`, it waits only a little longer.
  [[nodiscard]] Result<> finish(int signals, bool hurried);

 private:
  [[nodiscard]] Result<> start();

  int destination_;
  Result<> started_;
  Outbox waiting_;
  Fd channel_;
  std::optional<Child> process_;
};

}  // namespace srt::launcher
