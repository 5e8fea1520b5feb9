#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "launcher/linux/sandbox/directory_watch.hpp"
#include "launcher/linux/sandbox/scaffold.hpp"

namespace srt::launcher {

// A guard is a mount, which the kernel lifts when the host removes the name and carries along when the host renames
// it. This watches every directory on the way to a guard from inside the new root, and puts back what is missing.
// After any error the sandbox is no longer as planned, and must end.
class Guards {
 public:
  // `janitor` is as for tell_janitor().
  Guards(const FilePlan& files, Scaffold& scaffold, int janitor);
  Guards(const Guards&) = delete;
  Guards& operator=(const Guards&) = delete;

  void show(std::span<const ReplacedFile> files);  // From start() on.
  [[nodiscard]] Result<> start();

  // Call restore() when this is readable, or when timeout_ms() have passed.
  [[nodiscard]] int changes() const { return watch_.changes(); }
  [[nodiscard]] int timeout_ms() const;
  [[nodiscard]] Result<> restore();

 private:
  using Clock = std::chrono::steady_clock;

  // A guarded path, or a directory on the way to one.
  struct Node {
    std::string path;
    std::vector<Node*> children;
    const Region* guard = nullptr;
    const ReplacedFile* replacement = nullptr;
    bool is_pinned = false;
    std::optional<std::string> link_target;  // At launch.
    std::optional<StandIn::Shape> stand_in;  // If the command may not create it.
    std::optional<Clock::time_point> absent_since;
    std::optional<std::pair<dev_t, ino_t>> identity;  // Of the directory that is watched,
    Fd directory;                                     // which is open if it can be.
    bool is_known_to_janitor = false;

    [[nodiscard]] bool is_hidden() const { return guard != nullptr && guard->access == Access::hidden; }
  };

  Node& add(std::string_view path);
  void deny_creation(Node& node, StandIn::Shape shape);

  [[nodiscard]] Result<> check_directory(Node& node);
  [[nodiscard]] Result<> check(Node& node, Node& parent);
  [[nodiscard]] Result<> check_absent(Node& node, Node& parent);
  [[nodiscard]] Result<> check_present(Node& node, Node& parent, Fd file);
  [[nodiscard]] Result<> retry_if_vanished(const Node& node, Node& parent);
  [[nodiscard]] Result<> follow(Node& node, const Fd& file);
  [[nodiscard]] bool put_back(const Node& node, Fd& file, bool stands_in);
  [[nodiscard]] bool replace(const Node& node, const Fd& file);
  [[nodiscard]] bool is_covered(const Node& node, const Fd& file) const;
  void forget(Node& node);

  const FilePlan& files_;
  Scaffold& scaffold_;
  int janitor_;
  DirectoryWatch watch_;
  std::map<std::string, Node, std::less<>> nodes_;
  std::vector<Node*> roots_;  // Those whose own names the host cannot touch.
  std::map<int, Node*> watched_;
  std::set<Node*> due_;  // Directories to check at `next_round_`, whether or not they report a change.
  Clock::time_point next_round_;
  std::size_t replacements_made_ = 0;
  bool started_ = false;
};

}  // namespace srt::launcher
