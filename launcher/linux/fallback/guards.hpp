#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "launcher/linux/view/directory_watch.hpp"
#include "launcher/linux/view/scaffold.hpp"

namespace srt::launcher {

// Without the broker, a write rule is a mount, which the kernel lifts when the host removes the name and carries along
// when the host renames it. This looks after every directory on the way to such a guard from inside the new root, and
// puts back what is missing. After any error the sandbox is no longer as planned, and must end.
class Guards {
 public:
  // `janitor` is as for tell_janitor().
  Guards(const FilePlan& files, Scaffold& scaffold, DirectoryWatch& watch, int janitor);
  Guards(const Guards&) = delete;
  Guards& operator=(const Guards&) = delete;

  [[nodiscard]] Result<> start();

  // Call restore() with what the watch has to tell, or with nothing once timeout_ms() have passed.
  [[nodiscard]] int timeout_ms() const;
  [[nodiscard]] Result<> restore(const PathSet& changed);

 private:
  using Clock = std::chrono::steady_clock;

  // A guarded path, or a directory on the way to one.
  struct Node {
    std::string path;
    std::vector<Node*> children;
    const Region* guard = nullptr;
    bool is_pinned = false;
    std::optional<std::string> link_target;  // At launch.
    std::optional<StandIn::Shape> stand_in;  // If the command may not create it.
    std::optional<Clock::time_point> absent_since;
    std::optional<std::pair<dev_t, ino_t>> identity;  // Of the directory that is watched.
    bool is_known_to_janitor = false;

    [[nodiscard]] bool is_hidden() const { return guard != nullptr && guard->access == Access::hidden; }
  };

  Node& add(std::string_view path);
  void deny_creation(Node& node, StandIn::Shape shape);

  [[nodiscard]] Result<> check_directory(Node& node);
  [[nodiscard]] Result<> check(Node& node, Node& parent);
  [[nodiscard]] Result<> check_absent(Node& node, Node& parent);
  [[nodiscard]] Result<> check_present(Node& node, Node& parent, Fd file);
  [[nodiscard]] Result<> retry_if_vanished(const Node& node, Node& parent, const Fd& file);
  [[nodiscard]] Result<> follow(Node& node, const Fd& file);
  [[nodiscard]] bool put_back(const Node& node, Fd& file, bool stands_in);
  [[nodiscard]] bool is_covered(const Node& node, const Fd& file) const;
  void forget(Node& node);

  const FilePlan& files_;
  Scaffold& scaffold_;
  DirectoryWatch& watch_;
  int janitor_;
  std::map<std::string, Node, std::less<>> nodes_;
  std::vector<Node*> roots_;  // Those whose own names the host cannot touch.
  std::set<Node*> due_;       // Directories to check at `next_round_`, whether or not they report a change.
  Clock::time_point next_round_;
  bool started_ = false;
};

}  // namespace srt::launcher
