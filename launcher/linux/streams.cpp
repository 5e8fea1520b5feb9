#include "launcher/linux/streams.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/units.hpp"
#include "launcher/linux/host_files.hpp"
#include "launcher/linux/mount.hpp"

namespace srt::launcher {
namespace {

constexpr std::array standard_streams{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
constexpr off_t max_copied_input = 256 * mib;

std::string link_to(int fd) { return fmt::format("/proc/self/fd/{}", fd); }

// Only a mount of our own namespace can be copied, so the file has to be found again by its name.
Fd find_again(int stream, const struct stat& status) {
  Fd file = open_without_links(AT_FDCWD, HostFiles().link_target(link_to(stream)).value_or(""), O_PATH);
  const struct stat found = status_of(file);
  return file && found.st_dev == status.st_dev && found.st_ino == status.st_ino ? std::move(file) : Fd();
}

Fd reopen(const Fd& tree) { return tree ? Fd(open(link_to(tree.get()).c_str(), O_RDONLY | O_CLOEXEC)) : Fd(); }

Fd sealed_copy(int stream) {
  Fd copy(memfd_create("input", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  off_t offset = 0;
  ssize_t copied = copy ? 1 : -1;
  while (copied > 0 && offset <= max_copied_input) copied = sendfile(copy.get(), stream, &offset, mib);
  if (copied > 0) errno = EFBIG;
  const bool sealed = copied == 0 && fcntl(copy.get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK) == 0;
  return sealed ? std::move(copy) : Fd();
}

bool needs_protection(int stream, const struct stat& status) {
  return S_ISREG(status.st_mode) && (status.st_uid == geteuid() || access(link_to(stream).c_str(), W_OK) == 0);
}

}  // namespace

Result<> Streams::protect() {
  for (const int stream : standard_streams) {
    struct stat status{};
    if ((fcntl(stream, F_GETFL) & O_ACCMODE) != O_RDONLY || fstat(stream, &status) != 0) continue;
    if (S_ISFIFO(status.st_mode) && !feeds_.emplace_back().take_over(stream)) {
      return fail_errno("cannot keep the pipe of descriptor {} from being written", stream);
    }
    if (!needs_protection(stream, status)) continue;
    Fd ours = reopen(copy_tree(find_again(stream, status), read_only_mount));
    if (!ours) ours = sealed_copy(stream);
    const off_t start = std::max<off_t>(lseek(stream, 0, SEEK_CUR), 0);
    Fd callers(fcntl(stream, F_DUPFD_CLOEXEC, 0));
    if (!ours || (start > 0 && lseek(ours.get(), start, SEEK_SET) < 0) || dup2(ours.get(), stream) < 0) {
      return fail_errno("cannot keep the file of descriptor {} from being changed", stream);
    }
    exchanges_.push_back({std::move(callers), std::move(ours), start});
  }
  return {};
}

void Streams::add_interests(std::vector<pollfd>& interests) const {
  for (const PipeFeed& feed : feeds_) {
    for (const pollfd& interest : feed.interests()) interests.push_back(interest);
  }
}

void Streams::attend(std::span<const pollfd> found) {
  if (std::ranges::none_of(found, [](const pollfd& one) { return one.revents != 0; })) return;
  for (PipeFeed& feed : feeds_) feed.attend();
}

Streams::~Streams() {
  for (const auto& [callers, ours, start] : exchanges_) {
    const off_t end = lseek(ours.get(), 0, SEEK_CUR);
    if (end >= 0 && end != start) lseek(callers.get(), end, SEEK_SET);
  }
}

Result<> protect_null_streams() {
  for (const int stream : standard_streams) {
    struct stat status{};
    if (fstat(stream, &status) != 0 || !S_ISCHR(status.st_mode) || status.st_rdev != makedev(1, 3)) continue;
    const Fd ours(open("/dev/null", (fcntl(stream, F_GETFL) & O_ACCMODE) | O_CLOEXEC));
    if (!ours || dup2(ours.get(), stream) < 0) return fail_errno("cannot reopen /dev/null");
  }
  return {};
}

Fd find_terminal() {
  for (const int stream : standard_streams) {
    struct stat status{};
    if (isatty(stream) == 0 || (fcntl(stream, F_GETFL) & O_ACCMODE) != O_RDWR || fstat(stream, &status) != 0) continue;
    // Opening /dev/tty or /dev/ptmx again would give some other terminal.
    if (constexpr unsigned aliases = 5; major(status.st_rdev) != aliases) return find_again(stream, status);
  }
  return {};
}

}  // namespace srt::launcher
