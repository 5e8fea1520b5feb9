#include "launcher/linux/fallback/guards.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/fallback/stand_in_keeper.hpp"
#include "launcher/linux/stand_ins.hpp"
#include "launcher/linux/view/mount.hpp"
#include "launcher/plan/stand_in_shape.hpp"
#include "launcher/rules/path.hpp"

namespace srt::launcher {
namespace {

using namespace std::chrono_literals;

// Editors and git remove a file and then create it. A stand-in that came between the two would make them fail.
constexpr auto time_to_recreate = 100ms;
constexpr auto round_interval = 50ms;

bool is_still_at(const std::string& path, const Fd& file) {
  struct statx held{};
  struct statx found{};
  return statx(file.get(), "", AT_EMPTY_PATH, STATX_MNT_ID, &held) == 0 &&
         statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, STATX_MNT_ID, &found) == 0 &&
         held.stx_mnt_id == found.stx_mnt_id;
}

}  // namespace

Guards::Guards(const FilePlan& files, Scaffold& scaffold, DirectoryWatch& watch, int janitor)
    : files_(files), scaffold_(scaffold), watch_(watch), janitor_(janitor) {
  if (!files.needs_guards()) return;
  for (const Region& region : files.regions) {
    if (!files.is_write_guard(region)) continue;
    add(region.path).guard = &region;
    deny_creation(add(region.path), region.is_directory ? StandIn::Shape::directory : StandIn::Shape::file);
  }
  for (const auto& [path, shape] : files.stand_ins) deny_creation(add(path), shape);
  for (const std::string& path : files.pins) add(path).is_pinned = true;
  for (const auto& [path, target] : files.held_links) {
    if (!files.is_made_up(parent_of(path))) add(path).link_target = target;
  }
}

Guards::Node& Guards::add(std::string_view path) {
  const auto [place, is_new] = nodes_.try_emplace(std::string(path));
  Node& node = place->second;
  if (!is_new) return node;
  node.path = path;
  const bool is_root = path == "/" || files_.is_made_up(parent_of(path));
  (is_root ? roots_ : add(parent_of(path)).children).push_back(&node);
  return node;
}

void Guards::deny_creation(Node& node, StandIn::Shape shape) {
  node.stand_in = shape;
  const auto parent = nodes_.find(parent_of(node.path));
  if (parent != nodes_.end() && !parent->second.stand_in) deny_creation(parent->second, StandIn::Shape::directory);
}

Result<> Guards::start() {
  for (Node* root : roots_) {
    const Fd file = open_without_links(AT_FDCWD, root->path, O_PATH);
    if (!file && !is_gone(errno) && errno != EACCES) return fail_errno("cannot examine {}", root->path);
    if (auto followed = follow(*root, file); !followed) return followed;
  }
  started_ = true;
  return {};
}

int Guards::timeout_ms() const {
  if (due_.empty()) return -1;
  return static_cast<int>(
      std::max(std::chrono::ceil<std::chrono::milliseconds>(next_round_ - Clock::now()), 0ms).count());
}

Result<> Guards::restore(const PathSet& changed) {
  std::set<Node*> directories;
  if (Clock::now() >= next_round_) {
    directories.swap(due_);
    next_round_ = Clock::now() + round_interval;
  }
  for (const std::string& path : changed) {
    if (const auto found = nodes_.find(path); found != nodes_.end()) directories.insert(&found->second);
  }
  for (Node* directory : directories) {
    if (auto checked = check_directory(*directory); !checked) return checked;
  }
  return {};
}

// The watch comes before the look, so no change falls between them.
Result<> Guards::check_directory(Node& node) {
  if (!node.identity) return {};
  watch_.add(node.path, DirectoryWatch::Concern::mounts);
  for (Node* child : node.children) {
    if (auto checked = check(*child, node); !checked) return checked;
  }
  return {};
}

Result<> Guards::check(Node& node, Node& parent) {
  Fd file = open_without_links(AT_FDCWD, node.path, O_PATH);
  if (file) return check_present(node, parent, std::move(file));
  if (is_gone(errno)) return check_absent(node, parent);
  if (errno != EACCES) return fail_errno("cannot examine {}", node.path);
  due_.insert(&parent);  // Nor can the command reach it, for now.
  return {};
}

Result<> Guards::check_absent(Node& node, Node& parent) {
  forget(node);
  if (!node.stand_in) return {};
  const Fd directory = open_without_links(AT_FDCWD, parent.path, O_PATH | O_DIRECTORY);
  if (!directory) {
    if (!is_gone(errno) && errno != EACCES) return fail_errno("cannot examine {}", parent.path);
    due_.insert(&parent);
    return {};
  }
  if (is_on_read_only_mount(directory.get())) return {};
  if (!node.absent_since) node.absent_since = Clock::now();
  due_.insert(&parent);
  if (started_ && Clock::now() < *node.absent_since + time_to_recreate) return {};
  if (!parent.is_known_to_janitor) {
    if (auto told = tell_janitor(janitor_, parent.path); !told) return is_gone(told.error().code) ? Result<>() : told;
    parent.is_known_to_janitor = true;
  }
  const StandIn::Shape shape = shape_for_absent(node.path, node.stand_in == StandIn::Shape::directory, files_.home);
  if (!create_stand_in(directory.get(), std::string(name_of(node.path)), shape) && errno != ENOENT) {
    return fail_errno("cannot keep {} from being created", node.path);
  }
  Fd file = open_without_links(AT_FDCWD, node.path, O_PATH);
  return file ? check_present(node, parent, std::move(file)) : Result<>();
}

Result<> Guards::check_present(Node& node, Node& parent, Fd file) {
  node.absent_since.reset();
  const struct stat status = status_of(file);
  const auto link_target = S_ISLNK(status.st_mode) ? read_link(node.path) : std::nullopt;
  if (!started_ && link_target && node.guard == nullptr && node.children.empty()) {
    if (!node.link_target) node.link_target = link_target;
    deny_creation(node, StandIn::Shape::file);
  }
  // In the place of a link, or of a directory on the way to a guard. It blocks all below it.
  const auto is_ours = [&] {
    if (scaffold_.holds(status.st_dev) && !S_ISDIR(status.st_mode)) return true;
    const auto details = status_at(file.get(), "");
    return details && is_stand_in(AT_FDCWD, node.path, *details);
  };
  const bool stands_in = node.guard == nullptr && node.stand_in && is_ours();
  if (link_target != node.link_target && !stands_in) return fail("{} now leads somewhere else", node.path);
  if (put_back(node, file, stands_in)) return follow(node, file);
  return retry_if_vanished(node, parent, file);
}

Result<> Guards::retry_if_vanished(const Node& node, Node& parent, const Fd& file) {
  const int error = errno;
  // When the host removes a name, the mounts on it leave our namespace, and cannot be copied any more.
  const bool has_vanished = error == ENOENT || (error == EINVAL && !is_still_at(node.path, file));
  errno = error;
  if (!has_vanished) return fail_errno("cannot guard {}", node.path);
  due_.insert(&parent);  // It was replaced once more under our hands.
  return {};
}

// Leaves in `file` what the command now finds at the path.
bool Guards::put_back(const Node& node, Fd& file, bool stands_in) {
  if (node.is_pinned && !stands_in && !scaffold_.pin(node.path, file)) return false;
  if ((node.guard == nullptr && !stands_in) || is_covered(node, file)) return true;
  const Fd source = node.is_hidden() ? scaffold_.cover_for(node.path, S_ISDIR(status_of(file).st_mode))
                                     : scaffold_.view_of(Fd(dup(file.get())), files_.region_of(node.path));
  Fd cover = copy_tree(source, read_only_mount);
  if (!attach(cover, file)) return false;
  file = std::move(cover);
  return true;
}

bool Guards::is_covered(const Node& node, const Fd& file) const {
  if (node.is_hidden()) return scaffold_.holds(status_of(file).st_dev);
  return is_mount_root(file.get(), "") && is_on_read_only_mount(file.get());
}

// Moves the watch to `file`, if that is not the directory that it was.
Result<> Guards::follow(Node& node, const Fd& file) {
  if (node.children.empty()) return {};
  const struct stat status = status_of(file);
  const std::pair identity(status.st_dev, status.st_ino);
  if (node.identity == identity) return {};
  forget(node);
  if (!S_ISDIR(status.st_mode) || scaffold_.holds(status.st_dev)) return {};
  node.identity = identity;
  return check_directory(node);
}

void Guards::forget(Node& node) {
  if (!node.identity) return;
  node.identity.reset();
  node.is_known_to_janitor = false;
  for (Node* child : node.children) forget(*child);
}

}  // namespace srt::launcher
