#pragma once

#include <sys/stat.h>

#include <list>
#include <span>
#include <vector>

#include "base/fd.hpp"
#include "launcher/linux/sandbox/pipe_feed.hpp"

namespace srt::launcher {

// A descriptor leads to its file by way of the host's mount, which is writable: the command could change the file's
// mode, or reopen it through /proc. So a file that the caller gave for reading, and a device whatever it was opened
// for, are exchanged for the same on a read-only mount, and a pipe that was given for reading for one of our own.
class Streams {
 public:
  Streams() = default;
  Streams(const Streams&) = delete;
  Streams& operator=(const Streams&) = delete;
  ~Streams();  // The caller reads on from where the command stopped.

  // Needs the new mount namespace, with the host's tree still as its root.
  [[nodiscard]] Result<> protect();

  // Needs the new root, whose making finds the terminal by the caller's descriptor.
  [[nodiscard]] Result<> exchange_devices();

  // Pipes have to be fed: poll what this adds, and pass it to attend().
  void add_interests(std::vector<pollfd>& interests) const;
  void attend(std::span<const pollfd> found);

 private:
  struct Exchange {
    Fd callers, ours;
    off_t start;
  };
  struct Device {
    int stream;
    int flags;
    Fd ours;  // Closed for /dev/null, which is opened in the new root.
  };

  [[nodiscard]] Result<> prepare_device(int stream, const struct stat& status, int flags);
  [[nodiscard]] bool exchange(int stream, Fd ours);

  std::vector<Device> devices_;
  std::vector<Exchange> exchanges_;
  std::list<PipeFeed> feeds_;
};

}  // namespace srt::launcher
