#pragma once

#include <sys/types.h>

#include <memory>
#include <string>

#include "base/fd.hpp"
#include "proxy/io/loop.hpp"

namespace srt {

// A decider that we started, in a process group of its own.
class DeciderProcess {
 public:
  // Runs `command` with the shell. `link` becomes its standard input and output, and it gets nothing else but stderr.
  [[nodiscard]] static Result<std::unique_ptr<DeciderProcess>> start(Loop& loop, std::string command,
                                                                     const std::string& directory, const Fd& link);

  DeciderProcess(const DeciderProcess&) = delete;
  DeciderProcess& operator=(const DeciderProcess&) = delete;
  // Close the link first: it then has a second to leave by itself.
  ~DeciderProcess();

 private:
  explicit DeciderProcess(pid_t pid) : pid_(pid) {}

  pid_t pid_;
};

}  // namespace srt
