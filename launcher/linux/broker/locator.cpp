#include "launcher/linux/broker/locator.hpp"

#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include <climits>

#include "base/text.hpp"
#include "launcher/linux/host_files.hpp"
#include "launcher/rules/path.hpp"

namespace srt::launcher {
namespace {

constexpr int max_links_followed = 40;  // As in the kernel.
constexpr std::string_view unlinked_mark = " (deleted)";

OrErrno<Fd> open_place(const Fd& start, const std::string& path, int flags, std::uint64_t limits) {
  const open_how how{.flags = static_cast<unsigned>(flags | O_PATH | O_CLOEXEC), .resolve = limits};
  const long fd = syscall(SYS_openat2, start.get(), path.c_str(), &how, sizeof how);
  if (fd < 0) return last_errno();
  return Fd(static_cast<int>(fd));
}

OrErrno<Fd> copy_of(const Fd& file) {
  Fd copy(fcntl(file.get(), F_DUPFD_CLOEXEC, 0));
  return copy ? OrErrno<Fd>(std::move(copy)) : last_errno();
}

OrErrno<std::string> name_in(const Fd& parent, const Fd& directory) {
  const Fd listing = open_without_links(parent.get(), ".", O_RDONLY | O_DIRECTORY);
  const auto entries = listing ? read_directory(listing.get()) : std::nullopt;
  const auto wanted = status_at(directory.get(), "");
  if (!entries || !wanted) return last_errno();
  for (const RawEntry& entry : *entries) {
    const auto status = status_at(parent.get(), entry.name);
    if (status && FileId(*status) == FileId(*wanted)) return entry.name;
  }
  return std::unexpected(ENOENT);
}

// The kernel tells a path only up to PATH_MAX. The rest of a deeper one is found as getcwd() once did.
OrErrno<std::string> path_of(const Fd& file) {
  std::string below;
  Fd above;
  for (const Fd* current = &file;; current = &above) {
    if (auto path = read_link(path_through(*current))) return path->append(below);
    if (errno != ENAMETOOLONG) return last_errno();
    auto parent = open_place(*current, "..", O_DIRECTORY, 0);
    if (!parent) return std::unexpected(ENAMETOOLONG);
    auto name = name_in(*parent, *current);
    if (!name) return name;
    below.insert(0, '/' + *name);
    above = std::move(*parent);
  }
}

OrErrno<Place> place_of(OrErrno<Fd> file) {
  if (!file) return failure_of(file);
  auto path = path_of(*file);
  if (!path) return failure_of(path);
  Place place{.file = std::move(*file), .path = std::move(*path)};
  place.status = status_at(place.file.get(), "");
  if (!place.status) return last_errno();
  if (!place.path.ends_with(unlinked_mark)) return place;
  const auto namesake = status_at(AT_FDCWD, place.path);
  place.is_unlinked = !namesake || FileId(*namesake) != FileId(*place.status);
  if (place.is_unlinked) place.path.resize(place.path.size() - unlinked_mark.size());
  return place;
}

OrErrno<Place> place_in(OrErrno<Fd> directory, std::string_view name, bool ends_in_slash) {
  if (!directory) return failure_of(directory);
  auto path = path_of(*directory);
  if (!path) return failure_of(path);
  Place place{.directory = std::move(*directory),
              .name = std::string(name),
              .path = join(*path, name),
              .ends_in_slash = ends_in_slash};
  place.status = status_at(place.directory.get(), place.name);
  if (!place.status && errno != ENOENT) return last_errno();
  return place;
}

// A path, cut before its last name.
struct Parts {
  explicit Parts(std::string_view path) : ends_in_slash(path.ends_with('/')) {
    const std::string_view whole = path.substr(0, path.find_last_not_of('/') + 1);
    name = name_of(whole);
    directory = whole.size() > name.size() ? whole.substr(0, whole.size() - name.size()) : ".";
  }
  [[nodiscard]] bool names_an_entry() const { return !name.empty() && name != "." && name != ".."; }

  std::string directory;
  std::string_view name;
  bool ends_in_slash;
};

// Under the limits of openat2, the kernel follows the links, all but a last one that leads to nothing yet.
OrErrno<Place> locate_within_limits(const Name& name) {
  const std::uint64_t limits = (name.limits & ~std::uint64_t{RESOLVE_CACHED}) | RESOLVE_NO_MAGICLINKS;
  std::string text = name.text;
  for (int links = 0; links < max_links_followed; ++links) {
    auto file = open_place(name.start, text, name.follows_link ? 0 : O_NOFOLLOW, limits);
    const Parts parts(text);
    if (file || file.error() != ENOENT || !parts.names_an_entry()) return place_of(std::move(file));
    auto place =
        place_in(open_place(name.start, parts.directory, O_DIRECTORY, limits), parts.name, parts.ends_in_slash);
    const auto target = place && place->is(S_IFLNK) ? read_link(place->name, place->directory.get()) : std::nullopt;
    if (!target) return place;
    text = seen_from(parts.directory, *target);
  }
  return std::unexpected(ELOOP);
}

bool is_in_proc(const Fd& directory) {
  struct statfs system{};
  return fstatfs(directory.get(), &system) == 0 && system.f_type == PROC_SUPER_MAGIC;
}

}  // namespace

Kind Place::kind() const {
  if (!status) return Kind::absent;
  if (is(S_IFDIR)) return Kind::directory;
  return is(S_IFLNK) ? Kind::link : Kind::file;
}

OrErrno<> Place::hold() {
  if (file) return {};
  auto opened = open_place(directory, name, O_NOFOLLOW, 0);
  if (!opened) return failure_of(opened);
  file = std::move(*opened);
  status = status_at(file.get(), "");
  return status ? OrErrno<>() : last_errno();
}

OrErrno<Name> Locator::read(const Operand& operand, std::uint64_t limits) {
  Name name{.follows_link = operand.follows_link, .limits = limits};
  if (operand.path) {
    auto text = caller_.read_text(*operand.path, PATH_MAX - 1, ENAMETOOLONG);
    if (!text) return failure_of(text);
    if (text->empty() && !operand.may_be_empty) return std::unexpected(ENOENT);
    name.text = std::move(*text);
  } else if (operand.directory < 0) {
    return std::unexpected(EBADF);
  }
  if (name.text.starts_with('/') && (limits & RESOLVE_IN_ROOT) == 0) return name;
  auto start = caller_.descriptor(operand.directory);
  if (!start) return failure_of(start);
  if (!operand.path && (fcntl(start->get(), F_GETFL) & O_PATH) != 0) return std::unexpected(EBADF);
  name.start = std::move(*start);
  return name;
}

// Nearly every path has no link in it, and then one call finds its directory.
OrErrno<Place> Locator::locate(const Name& name) {
  if (name.text.empty()) return place_of(copy_of(name.start));
  if (name.limits != 0) return locate_within_limits(name);
  const Parts parts(name.text);
  if (!parts.names_an_entry()) return walk(name);
  auto place = place_in(open_place(name.start, parts.directory, O_DIRECTORY, RESOLVE_NO_SYMLINKS), parts.name,
                        parts.ends_in_slash);
  if (place ? place->is(S_IFLNK) && name.follows_link : place.error() == ELOOP) return walk(name);
  if (place) place->is_straight = !name.text.contains("..");
  return place;
}

struct Locator::Walk {
  Fd here;
  std::string rest;
  int links = 0;

  // Leaves the slashes that follow it.
  std::string take_name() {
    const std::size_t start = std::min(rest.find_first_not_of('/'), rest.size());
    std::string name = rest.substr(start, rest.find('/', start) - start);
    rest.erase(0, start + name.size());
    return name;
  }
  [[nodiscard]] bool is_at_end() const { return rest.find_first_not_of('/') == std::string::npos; }

  OrErrno<> move_to(OrErrno<Fd> next) {
    if (!next) return failure_of(next);
    here = std::move(*next);
    return {};
  }
  OrErrno<> go_on_with(const std::string& path) {
    rest.insert(0, path);
    return path.starts_with('/') ? move_to(open_place(Fd(), "/", 0, 0)) : OrErrno<>();
  }
};

// Name by name, since /proc/self must mean the caller, and only we can make it.
OrErrno<Place> Locator::walk(const Name& name) {
  Walk walk;
  OrErrno<> step = name.start ? walk.move_to(copy_of(name.start)) : OrErrno<>();
  if (step) step = walk.go_on_with(name.text);
  while (step && !walk.is_at_end()) {
    const std::string next = walk.take_name();
    const bool is_last = walk.is_at_end();
    const auto status = status_at(walk.here.get(), next);
    if (status && S_ISLNK(status->stx_mode) && (!is_last || name.follows_link)) {
      step = follow_link(walk, next);
    } else if (is_last && next != "." && next != "..") {
      return place_in(std::move(walk.here), next, !walk.rest.empty());
    } else {
      step = walk.move_to(open_place(walk.here, next, O_DIRECTORY | O_NOFOLLOW, 0));
    }
  }
  if (!step) return failure_of(step);
  auto place = place_of(std::move(walk.here));
  if (place) place->ends_in_slash = !walk.rest.empty();
  return place;
}

OrErrno<> Locator::follow_link(Walk& walk, const std::string& name) {
  if (++walk.links > max_links_followed) return std::unexpected(ELOOP);
  if (is_in_proc(walk.here)) return follow_in_proc(walk, name);
  // The kernel may refuse to follow another user's link in a directory such as /tmp.
  if (walk.is_at_end() && faccessat(walk.here.get(), name.c_str(), F_OK, 0) != 0 && errno == EACCES)
    return last_errno();
  const auto target = read_link(name, walk.here.get());
  return target ? walk.go_on_with(*target) : last_errno();
}

OrErrno<> Locator::follow_in_proc(Walk& walk, const std::string& name) {
  const bool is_the_hosts = status_of(walk.here).st_dev == status_of(host_proc_).st_dev;
  if (name == "self" || name == "thread-self") {
    if (constexpr std::string_view descriptors = "/fd/"; walk.rest.starts_with(descriptors)) {
      std::string_view rest = std::string_view(walk.rest).substr(descriptors.size());
      const std::string_view digits = rest.substr(0, rest.find('/'));
      const auto number = parse_unsigned(digits);
      if (number && *number <= INT_MAX) {
        walk.rest.erase(0, descriptors.size() + digits.size());
        auto file = caller_.descriptor(static_cast<int>(*number));
        return file || file.error() != EBADF ? walk.move_to(std::move(file)) : std::unexpected(ENOENT);
      }
    }
    auto directory = caller_.own_directory(name == "thread-self", !is_the_hosts);
    return directory ? walk.go_on_with(*directory) : failure_of(directory);
  }
  // The host's /proc has our own descriptors in it, which only we may use.
  auto path = path_of(walk.here);
  if (!path) return failure_of(path);
  std::string_view rest = relative_to("/proc", *path);
  const std::string process(take_until(rest, '/'));
  if (is_the_hosts && !process.empty() && status_at(host_proc_.get(), "self/task/" + process))
    return std::unexpected(EACCES);
  if (!process.empty()) return walk.move_to(open_place(walk.here, name, 0, 0));
  const auto target = read_link(name, walk.here.get());
  return target ? walk.go_on_with(*target) : last_errno();
}

}  // namespace srt::launcher
