#pragma once

#include <poll.h>

#include <array>
#include <cstddef>

#include "base/fd.hpp"

namespace srt::launcher {

// Whoever holds one end of a pipe can open the other through /proc. So the command reads from a pipe of ours, which
// is lent one buffer of the caller's at a time. Only what the command has read is taken from the caller's pipe.
class PipeFeed {
 public:
  PipeFeed() = default;
  PipeFeed(const PipeFeed&) = delete;
  PipeFeed& operator=(const PipeFeed&) = delete;
  ~PipeFeed() { finish(); }

  // Puts our pipe in the place of `stream`. A failure leaves its cause in errno.
  [[nodiscard]] bool take_over(int stream);

  // Call attend() when either of these is ready.
  [[nodiscard]] std::array<pollfd, 2> interests() const;
  void attend();

 private:
  void consume(std::size_t size);
  void finish();

  Fd callers_, ours_, null_;
  std::size_t lent_ = 0;  // Bytes that are in both pipes.
  bool is_full_ = false;
};

}  // namespace srt::launcher
