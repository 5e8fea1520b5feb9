#pragma once

#include <poll.h>

#include <array>
#include <chrono>
#include <csignal>
#include <map>
#include <utility>

#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/host_files.hpp"
#include "launcher/rules/path.hpp"

namespace srt::launcher {

// Tells which directories have gained or lost a name, or have been replaced. It uses dnotify: a user has only 128
// inotify instances for all programs, and closing one takes longer than a launch. Where that cannot work, it polls.
class DirectoryWatch {
 public:
  // On a file system that others can change from afar, the kernel may also drop a mount without a word.
  enum class Concern : std::uint8_t { names, mounts };

  // Those that open() blocks, and that nobody else may take.
  [[nodiscard]] static std::array<int, 2> signals() { return {SIGRTMIN, SIGIO}; }

  explicit DirectoryWatch(const HostFiles& files) : files_(files) {}
  [[nodiscard]] Result<> open();  // Before there is another thread.

  // Call it before you look, so that no change falls between. It is forgotten once it has gone, and that is a change.
  void add(std::string_view directory, Concern concern);
  [[nodiscard]] bool has(std::string_view directory) const { return entries_.contains(directory); }

  // Call take() when this is ready, or when timeout_ms() have passed.
  [[nodiscard]] pollfd interest() const;
  [[nodiscard]] int timeout_ms() const;
  [[nodiscard]] PathSet take();
  // Those among the changed ones that have left their paths and may still exist.
  [[nodiscard]] PathSet take_moved() { return std::exchange(moved_, {}); }
  // Call it once the changes have been dealt with. A busy directory then takes only a share of the time.
  void rest();

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    FileId id;
    Fd directory;  // If the kernel tells of its changes.
    Concern concern = Concern::names;
    bool is_remote = false;
    std::int64_t changed_at = 0;
    bool may_change_unseen = true;  // Within the same tick of the clock.
  };
  using Entries = std::map<std::string, Entry, TreeOrder>;

  [[nodiscard]] bool start(const std::string& path, Entry& entry);
  void read_signals(PathSet& changed);
  void poll_entries(bool remote, PathSet& changed);
  void follow(const std::string& path, PathSet& changed);
  void forget(Entries::iterator entry);
  [[nodiscard]] bool is_replaced(const Entries::value_type& entry) const;

  const HostFiles& files_;
  Fd signals_;
  Entries entries_;
  PathSet moved_;
  std::map<int, std::string> paths_;                           // Of open directories.
  std::array<std::optional<Clock::time_point>, 2> next_poll_;  // Of local and of remote ones.
  Clock::time_point taken_at_, rests_until_;
};

}  // namespace srt::launcher
