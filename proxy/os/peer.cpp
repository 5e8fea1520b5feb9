#include "proxy/os/peer.hpp"

#include <sys/socket.h>
#include <sys/stat.h>

#include <optional>

#include "base/fd.hpp"
#include "base/units.hpp"

namespace srt {
namespace {

// Linux 5.14 has it.
std::optional<std::uint64_t> network_of(int socket) {
  constexpr int so_netns_cookie = 71;
  std::uint64_t cookie = 0;
  socklen_t size = sizeof cookie;
  return ::getsockopt(socket, SOL_SOCKET, so_netns_cookie, &cookie, &size) == 0 ? std::optional(cookie) : std::nullopt;
}

// Empty if we may not look at that process.
std::optional<bool> shares_namespace(pid_t process, std::string_view kind) {
  struct stat ours{};
  struct stat theirs{};
  if (::stat(fmt::format("/proc/self/ns/{}", kind).c_str(), &ours) != 0) return std::nullopt;
  if (::stat(fmt::format("/proc/{}/ns/{}", process, kind).c_str(), &theirs) != 0) return std::nullopt;
  return ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

// Anyone may read a process's map, and it takes privilege to give another namespace all the ids of ours.
bool has_our_user_ids(pid_t process) {
  const auto ours = read_file("/proc/self/uid_map", 64 * kib);
  const auto theirs = read_file(fmt::format("/proc/{}/uid_map", process), 64 * kib);
  return ours && theirs && *ours == *theirs;
}

}  // namespace

bool is_in_our_network(int socket) {
  static const auto ours = network_of(Fd(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)).get());
  return ours && network_of(socket) == ours;
}

Result<std::uint32_t> unconfined_user_at(int connection) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (::getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) {
    return fail_errno("cannot tell who this is");
  }

  // Our end of the connection belongs to the peer's network. Unlike a process id, that cannot pass to someone else.
  const bool same_network =
      network_of(connection) ? is_in_our_network(connection) : shares_namespace(peer.pid, "net").value_or(false);
  if (!same_network) return fail("only a launcher in the proxy's network namespace may attach");
  const std::optional<bool> same_users = shares_namespace(peer.pid, "user");
  if (!(same_users ? *same_users : has_our_user_ids(peer.pid))) {
    return fail("only a launcher that the proxy can see in its own user namespace may attach");
  }
  return peer.uid;
}

}  // namespace srt
