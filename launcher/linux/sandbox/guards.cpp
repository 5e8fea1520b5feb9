#include "launcher/linux/sandbox/guards.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/sandbox/mount.hpp"
#include "launcher/linux/stand_ins.hpp"
#include "launcher/linux/supervisor/stand_in_keeper.hpp"
#include "launcher/plan/path.hpp"
#include "launcher/plan/stand_in_shape.hpp"

namespace srt::launcher {
namespace {

using namespace std::chrono_literals;

// Editors and git remove a file and then create it. A stand-in that came between the two would make them fail.
constexpr auto time_to_recreate = 100ms;
constexpr auto round_interval = 50ms;

bool is_mount_root(const Fd& file) {
  struct statx status{};
  return statx(file.get(), "", AT_EMPTY_PATH, 0, &status) == 0 && (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

bool is_missing(int error) { return error == ENOENT || error == ENOTDIR; }

}  // namespace

Guards::Guards(const FilePlan& files, Scaffold& scaffold, int janitor)
    : files_(files), scaffold_(scaffold), janitor_(janitor) {
  for (const Region& region : files.regions) {
    if (is_made_up(files.region_of(parent_of(region.path)))) continue;
    const bool is_write_denied = files.is_write_guard(region);
    if (is_write_denied || region.access == Access::hidden) add(region.path).guard = &region;
    if (is_write_denied) {
      deny_creation(add(region.path), region.is_directory ? StandIn::Shape::directory : StandIn::Shape::file);
    }
  }
  for (const auto& [path, shape] : files.stand_ins) deny_creation(add(path), shape);
  for (const std::string& path : files.pins) {
    if (!is_made_up(files.region_of(parent_of(path)))) add(path).is_pinned = true;
  }
  for (const auto& [path, target] : files.held_links) {
    if (!is_made_up(files.region_of(parent_of(path)))) add(path).link_target = target;
  }
}

void Guards::show(std::span<const ReplacedFile> files) {
  for (const ReplacedFile& file : files) add(file.path).replacement = &file;
}

Guards::Node& Guards::add(std::string_view path) {
  const auto [place, is_new] = nodes_.try_emplace(std::string(path));
  Node& node = place->second;
  if (!is_new) return node;
  node.path = path;
  const bool is_root = path == "/" || is_made_up(files_.region_of(parent_of(path)));
  (is_root ? roots_ : add(parent_of(path)).children).push_back(&node);
  return node;
}

void Guards::deny_creation(Node& node, StandIn::Shape shape) {
  node.stand_in = shape;
  const auto parent = nodes_.find(parent_of(node.path));
  if (parent != nodes_.end() && !parent->second.stand_in) deny_creation(parent->second, StandIn::Shape::directory);
}

Result<> Guards::start() {
  if (nodes_.empty()) return {};
  if (auto opened = watch_.open(); !opened) return opened;
  for (Node* root : roots_) {
    const Fd file = open_without_links(AT_FDCWD, root->path, O_PATH);
    if (!file && !is_missing(errno) && errno != EACCES) return fail_errno("cannot examine {}", root->path);
    if (file && root->replacement != nullptr && !replace(*root, file)) return fail_errno("cannot cover {}", root->path);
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

Result<> Guards::restore() {
  std::set<Node*> directories;
  if (Clock::now() >= next_round_) {
    directories.swap(due_);
    next_round_ = Clock::now() + round_interval;
  }
  const DirectoryWatch::Changes changes = watch_.take();
  for (const int fd : changes.directories) {
    if (const auto found = watched_.find(fd); found != watched_.end()) directories.insert(found->second);
  }
  if (changes.anywhere) {
    for (const auto& [fd, node] : watched_) directories.insert(node);
  }
  for (Node* directory : directories) {
    if (auto checked = check_directory(*directory); !checked) return checked;
  }
  return {};
}

// The watch comes before the look, so no change falls between them.
Result<> Guards::check_directory(Node& node) {
  if (!node.identity) return {};
  if (!node.directory || !DirectoryWatch::await_change(node.directory)) due_.insert(&node);
  for (Node* child : node.children) {
    if (auto checked = check(*child, node); !checked) return checked;
  }
  return {};
}

Result<> Guards::check(Node& node, Node& parent) {
  Fd file = open_without_links(AT_FDCWD, node.path, O_PATH);
  if (file) return check_present(node, parent, std::move(file));
  if (is_missing(errno)) return check_absent(node, parent);
  if (errno != EACCES) return fail_errno("cannot examine {}", node.path);
  due_.insert(&parent);  // Nor can the command reach it, for now.
  return {};
}

Result<> Guards::check_absent(Node& node, Node& parent) {
  forget(node);
  if (!node.stand_in) return {};
  const Fd directory = open_without_links(AT_FDCWD, parent.path, O_PATH | O_DIRECTORY);
  if (!directory) {
    if (!is_missing(errno) && errno != EACCES) return fail_errno("cannot examine {}", parent.path);
    due_.insert(&parent);
    return {};
  }
  if (is_on_read_only_mount(directory.get())) return {};
  if (!node.absent_since) node.absent_since = Clock::now();
  due_.insert(&parent);
  if (started_ && Clock::now() < *node.absent_since + time_to_recreate) return {};
  if (!std::exchange(parent.is_known_to_janitor, true)) {
    if (auto told = tell_janitor(janitor_, parent.path); !told) return told;
  }
  const StandIn::Shape shape = shape_for_removed(node.path, *node.stand_in, files_.home);
  if (!create_stand_in(directory.get(), std::string(name_of(node.path)), shape) && errno != ENOENT) {
    return fail_errno("cannot keep {} from being created", node.path);
  }
  Fd file = open_without_links(AT_FDCWD, node.path, O_PATH);
  return file ? check_present(node, parent, std::move(file)) : Result<>();
}

Result<> Guards::check_present(Node& node, Node& parent, Fd file) {
  node.absent_since.reset();
  const struct stat status = status_of(file);
  if (node.replacement != nullptr && !S_ISDIR(status.st_mode)) {  // That guards the name too, whatever is under it.
    if (replace(node, file)) return {};
    return retry_if_vanished(node, parent);
  }
  const auto link_target = S_ISLNK(status.st_mode) ? read_link(node.path) : std::nullopt;
  if (!started_ && link_target && node.guard == nullptr && node.children.empty()) {
    if (!node.link_target) node.link_target = link_target;
    deny_creation(node, StandIn::Shape::file);
  }
  // In the place of a link, or of a directory on the way to a guard. It blocks all below it.
  const bool stands_in =
      node.guard == nullptr && node.stand_in &&
      ((scaffold_.holds(status.st_dev) && !S_ISDIR(status.st_mode)) || is_stand_in(AT_FDCWD, node.path, status));
  if (link_target != node.link_target && !stands_in) return fail("{} now leads somewhere else", node.path);
  if (put_back(node, file, stands_in)) return follow(node, file);
  return retry_if_vanished(node, parent);
}

Result<> Guards::retry_if_vanished(const Node& node, Node& parent) {
  if (errno != ENOENT) return fail_errno("cannot guard {}", node.path);
  due_.insert(&parent);  // It was replaced once more under our hands.
  return {};
}

// Leaves in `file` what the command now finds at the path.
bool Guards::put_back(const Node& node, Fd& file, bool stands_in) {
  if (node.is_pinned && !stands_in && !scaffold_.pin(node.path, file)) return false;
  if ((node.guard == nullptr && !stands_in) || is_covered(node, file)) return true;
  const Fd source = node.is_hidden() ? scaffold_.cover_for(*node.guard, S_ISDIR(status_of(file).st_mode))
                                     : scaffold_.view_of(Fd(dup(file.get())), files_.region_of(node.path));
  Fd cover = copy_tree(source, read_only_mount);
  if (!attach(cover, file)) return false;
  file = std::move(cover);
  return true;
}

bool Guards::replace(const Node& node, const Fd& file) {
  const struct stat status = status_of(file);
  if (S_ISREG(status.st_mode) && scaffold_.holds(status.st_dev)) return true;
  const std::string name = fmt::format("replacement-{}", replacements_made_++);
  return scaffold_.make_file(name, node.replacement->content) &&
         attach(copy_tree(at(scaffold_.root(), name), read_only_mount), file);
}

bool Guards::is_covered(const Node& node, const Fd& file) const {
  if (node.is_hidden()) return scaffold_.holds(status_of(file).st_dev);
  return is_mount_root(file) && is_on_read_only_mount(file.get());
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
  node.directory = DirectoryWatch::open_directory(file);
  if (node.directory) watched_[node.directory.get()] = &node;
  return check_directory(node);
}

void Guards::forget(Node& node) {
  if (!node.identity) return;
  node.identity.reset();
  watched_.erase(node.directory.get());
  node.is_known_to_janitor = false;
  node.directory.reset();
  for (Node* child : node.children) forget(*child);
}

}  // namespace srt::launcher
