#include "launcher/supervisor/control_input.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <array>

#include "base/units.hpp"
#include "launcher/linux/deadline.hpp"
#include "launcher/linux/descriptors.hpp"

namespace srt::launcher {
namespace {

constexpr std::chrono::milliseconds max_turn(100);

}  // namespace

Result<std::optional<json::Value>> ControlInput::read() {
  if (!fd_) return std::nullopt;
  // A file is done with in one turn, which comes before the command could add to it.
  const Deadline turn = S_ISREG(status_of(fd_).st_mode) ? Deadline() : Deadline(max_turn);
  for (pollfd ready = interest(); fd_ && !turn.has_passed() && poll(&ready, 1, 0) > 0;) {
    if (auto done = read_once(); !done) {
      if (!reader_.saw_a_line()) return failure_of(done);
      errors_.report(fmt::format("{}; the last settings stay", done.error().message));
    }
    for (const std::string& notice : reader_.take_notices()) errors_.report(notice);
  }
  return reader_.take_update();
}

// Only a launch that has updates should pay for the pages of this buffer.
[[gnu::noinline]] Result<> ControlInput::read_once() {
  std::array<char, 256 * kib> buffer;  // A datagram has to fit.
  const ssize_t size = ::read(fd_.get(), buffer.data(), buffer.size());
  if (size < 0 && (errno == EAGAIN || errno == EINTR)) return {};
  if (size > 0) {
    reader_.feed({buffer.data(), static_cast<std::size_t>(size)});
    return {};
  }
  fd_.reset();
  if (size < 0) return fail_errno("cannot read --control-fd");
  reader_.finish();
  return {};
}

}  // namespace srt::launcher
