#pragma once

#include <sys/types.h>

#include <array>
#include <span>
#include <string>

#include "base/fd.hpp"
#include "base/units.hpp"
#include "launcher/linux/broker/calls.hpp"

namespace srt::launcher {

// The error is an errno, for the caller.
template <class T = void>
using OrErrno = std::expected<T, int>;

[[nodiscard]] inline std::unexpected<int> last_errno() { return std::unexpected(errno); }

// A thread of the sandbox that waits in a system call. It may die meanwhile, and another take its id, so what is learnt
// here counts only if the call is still waiting afterwards.
class CallingThread {
 public:
  explicit CallingThread(const Fd& host_proc) : proc_(host_proc) {}

  void become(pid_t id);  // Calls come in runs, so what was opened for the last one is kept.

  [[nodiscard]] OrErrno<> read(Address address, std::span<std::byte> buffer) const;
  [[nodiscard]] OrErrno<std::string> read_text(Address address, std::size_t limit, int if_too_long) const;

  // AT_FDCWD is its working directory.
  [[nodiscard]] OrErrno<Fd> descriptor(int number);
  [[nodiscard]] OrErrno<mode_t> umask();
  // As /proc/self and /proc/thread-self would lead, in the sandbox's /proc or else in the host's.
  [[nodiscard]] OrErrno<std::string> own_directory(bool of_thread, bool in_sandbox);
  [[nodiscard]] bool has_signal_to_handle();
  [[nodiscard]] bool is_in_our_namespaces() const;

 private:
  [[nodiscard]] OrErrno<std::string_view> status();  // Valid until the next call.
  [[nodiscard]] Fd open_process();
  [[nodiscard]] long open_entry(const char* name, int flags);

  const Fd& proc_;
  pid_t id_ = 0;
  Fd process_, directory_, status_;
  std::array<char, 4 * kib> status_text_{};
};

}  // namespace srt::launcher
