#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "launcher/linux/process.hpp"
#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// From inside the sandbox, adds a directory to those of the StandInKeeper whose mailbox `janitor` is. Never waits.
[[nodiscard]] Result<> tell_janitor(int janitor, const std::string& directory);

// The stand-ins of one sandbox. Removing one lifts its guard in every sandbox, so all that use a directory hold a
// lock on it and the last to leave clears it. This must outlive the sandbox.
class StandInKeeper {
 public:
  StandInKeeper() = default;
  StandInKeeper(const StandInKeeper&) = delete;
  StandInKeeper& operator=(const StandInKeeper&) = delete;
  ~StandInKeeper() { leave(); }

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
