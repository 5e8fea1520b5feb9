#pragma once

#include <sys/stat.h>

#include <map>
#include <optional>
#include <span>
#include <string>

#include "launcher/linux/process.hpp"
#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// A sticky bit that has no effect marks a socket as ours. Files and directories are known by a fixed time of change.
inline constexpr mode_t socket_stand_in_mode = S_IFSOCK | S_ISVTX;

// Whether `path`, whose lstat() is `status`, is a stand-in that nobody has put to real use.
[[nodiscard]] bool is_stand_in(int directory, const std::string& path, const struct stat& status);

// Also succeeds if the name is taken. The directory must be one that StandIns will clear.
[[nodiscard]] bool create_stand_in(int directory, const std::string& name, StandIn::Shape shape);

// From inside the sandbox, adds a directory to those of the StandIns whose mailbox `janitor` is. Never waits.
[[nodiscard]] Result<> tell_janitor(int janitor, const std::string& directory);

// The stand-ins of one sandbox. Removing one lifts its guard in every sandbox, so all that use a directory hold a
// lock on it and the last to leave clears it. This must outlive the sandbox.
class StandIns {
 public:
  StandIns() = default;
  StandIns(const StandIns&) = delete;
  StandIns& operator=(const StandIns&) = delete;
  ~StandIns() { leave(); }

  // For tell_janitor(); -1 if the plan can have no use for it, or on failure. Comes before place().
  [[nodiscard]] int open_mailbox(const FilePlan& files);

  // `sandbox_exit` becomes readable when the sandbox has gone.
  [[nodiscard]] Result<> place(std::span<const StandIn> stand_ins, int sandbox_exit);

  // For when nothing but init is left in the sandbox.
  void leave_early();

 private:
  [[nodiscard]] Result<> start_janitor(int sandbox_exit);
  void leave();

  std::map<std::string, Fd, std::less<>> directories_;
  std::span<const StandIn> planned_;
  std::pair<Fd, Fd> mailbox_;     // Locked directories wait in the first until we leave.
  Fd lifeline_;                   // The janitor sees it close.
  std::optional<Child> janitor_;  // Leaves in our place if we are killed.
};

}  // namespace srt::launcher
