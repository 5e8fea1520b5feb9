#pragma once

#include <sys/stat.h>

#include <map>
#include <optional>
#include <span>
#include <string>

#include "launcher/linux/process.hpp"
#include "launcher/plan/plan.hpp"

namespace srt::launcher {

// Whether `path`, whose lstat() is `status`, is a stand-in that nobody has put to real use.
[[nodiscard]] bool is_stand_in(int directory, const std::string& path, const struct stat& status);

// The stand-ins of one sandbox. Removing one lifts its guard in every sandbox, so all that use a directory hold a
// lock on it and the last to leave clears it. This must outlive the sandbox.
class StandIns {
 public:
  StandIns() = default;
  StandIns(const StandIns&) = delete;
  StandIns& operator=(const StandIns&) = delete;
  ~StandIns() { leave(); }

  // `sandbox_exit` becomes readable when the sandbox has gone.
  [[nodiscard]] Result<> place(std::span<const StandIn> stand_ins, int sandbox_exit);

 private:
  [[nodiscard]] Result<> start_janitor(int sandbox_exit);
  void leave();

  std::map<std::string, Fd, std::less<>> directories_;
  Fd lifeline_;                   // The janitor sees it close.
  std::optional<Child> janitor_;  // Leaves in our place if we are killed.
};

}  // namespace srt::launcher
