#pragma once

#include <sys/types.h>

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/fd.hpp"

namespace srt::library {

[[nodiscard]] Result<std::pair<Fd, Fd>> make_socket_pair();

// One of our programs, in "/" and in a session of its own, with none of the host's descriptors or signal settings.
class Subprocess {
 public:
  static constexpr int first_passed_fd = 3;

  [[nodiscard]] static Result<std::unique_ptr<Subprocess>> start(std::vector<std::string> argv,
                                                                 std::vector<std::string> environment,
                                                                 std::span<const int> passed = {});
  Subprocess(pid_t id, Fd output) : id_(id), output_(std::move(output)) {}
  ~Subprocess() { finish({}); }

  // Readable when it has written to either stream, or has ended; negative after read_output() has seen the end.
  [[nodiscard]] int output_fd() const { return output_.get(); }
  void read_output();
  [[nodiscard]] const std::string& output() const { return text_; }  // The last 64 KiB.

  // Lets it end by itself for so long, and then kills it. Says how it ended, as in "exited with status 2".
  std::string finish(std::chrono::milliseconds patience);

 private:
  pid_t id_;
  Fd output_;
  std::string text_;
};

}  // namespace srt::library
