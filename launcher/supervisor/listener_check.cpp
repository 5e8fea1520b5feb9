#include "launcher/supervisor/listener_check.hpp"

#include <fcntl.h>
#include <sys/socket.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/host_files.hpp"
#include "launcher/rules/path.hpp"

namespace srt::launcher {
namespace {

constexpr uid_t usual_overflow_user = 65534;

// Every user that our namespace does not map appears under one id, which may also be that of a real user.
bool may_be_unmapped(uid_t user) {
  const std::string overflow = read_file("/proc/sys/kernel/overflowuid", kib).value_or("");
  if (user != parse_unsigned(trimmed(overflow, "\n")).value_or(usual_overflow_user)) return false;
  return !read_file("/proc/self/uid_map", 64 * kib).value_or("").contains(" 4294967295\n");
}

// O_NOATIME gives EPERM unless the file is ours, or its owner is mapped and we are privileged. Only after that does the
// kernel find that a socket cannot be opened.
bool has_proven_owner(const Fd& socket_file) {
  return !Fd(open(link_to(socket_file.get()).c_str(), O_WRONLY | O_NOATIME | O_CLOEXEC)) && errno == ENXIO;
}

bool is_us_or_root(uid_t user) { return user == 0 || user == geteuid(); }

Result<struct stat> examine(std::string_view path) {
  struct stat status{};
  if (lstat(std::string(path).c_str(), &status) != 0) return fail_errno("{} cannot be examined", path);
  return status;
}

// An access list that lets anybody write shows in the group's bits.
bool others_can_write(const struct stat& directory) { return (directory.st_mode & (S_IWGRP | S_IWOTH)) != 0; }

// The sticky bit keeps others from replacing a name that is there.
Result<> check_way_to(std::string_view path) {
  while (path != "/") {
    path = parent_of(path);
    auto directory = examine(path);
    if (!directory) return failure_of(directory);
    if (others_can_write(*directory) && (directory->st_mode & S_ISVTX) == 0) return fail("others can write {}", path);
  }
  return {};
}

// It does not keep them from being the first to take a name.
Result<> check_link(std::string_view path) {
  auto link = examine(path);
  auto directory = link ? examine(parent_of(path)) : link;
  if (!directory) return failure_of(directory);
  if (others_can_write(*directory) && (!is_us_or_root(link->st_uid) || may_be_unmapped(link->st_uid))) {
    return fail("anybody could have made the link {}", path);
  }
  return check_way_to(path);
}

Result<> check_owns_place(uid_t user, const std::string& path) {
  const Resolved socket = resolve(HostFiles(), path);
  if (!socket.exists() || socket.kind != Kind::file) return fail("the socket has gone");
  const std::string_view place = parent_of(socket.path);
  auto directory = examine(place);
  if (!directory) return failure_of(directory);
  if (others_can_write(*directory)) return fail("others can write {}", place);
  if (directory->st_uid != user) return fail("{} belongs to user {}", place, directory->st_uid);
  for (const Link& link : socket.links) {
    if (auto checked = check_link(link.path); !checked) return checked;
  }
  for (const std::string& left : socket.climbed) {
    if (auto checked = check_way_to(left); !checked) return checked;
  }
  return check_way_to(place);
}

}  // namespace

Result<> check_listener(const Fd& connection, const Fd& file, const std::string& path) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    return fail_errno("cannot tell who listens there");
  }
  if (may_be_unmapped(peer.uid) && !has_proven_owner(file)) {
    return fail(
        "whoever listens there appears as user {}, as does every user that this user namespace does not map; "
        "run the proxy in this namespace, as yourself or as root",
        peer.uid);
  }
  if (is_us_or_root(peer.uid)) return {};
  const Result<> owned = check_owns_place(peer.uid, path);
  if (owned) return {};
  return fail(
      "user {} (process {}) listens there, who is neither you nor root, and {}; "
      "if that is the proxy, put its socket in a directory that its user owns and that others cannot write or replace",
      peer.uid, peer.pid, owned.error().message);
}

}  // namespace srt::launcher
