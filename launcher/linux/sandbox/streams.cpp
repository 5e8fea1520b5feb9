#include "launcher/linux/sandbox/streams.hpp"

#include <fcntl.h>
#include <linux/major.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/units.hpp"
#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/view/mount.hpp"

namespace srt::launcher {
namespace {

constexpr off_t max_copied_input = 256 * mib;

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

bool needs_protection(int stream, const struct stat& status, int flags) {
  if (status.st_uid == geteuid()) return true;
  return (flags & O_ACCMODE) == O_RDONLY && access(link_to(stream).c_str(), W_OK) == 0;
}

// Null, zero, full, random and urandom, which the command can write by their names anyway.
bool is_in_own_dev(const struct stat& status) {
  constexpr std::array minors{3U, 5U, 7U, 8U, 9U};
  return S_ISCHR(status.st_mode) && major(status.st_rdev) == MEM_MAJOR &&
         std::ranges::count(minors, minor(status.st_rdev)) > 0;
}

bool is_null(const struct stat& status) { return S_ISCHR(status.st_mode) && status.st_rdev == makedev(MEM_MAJOR, 3); }

// Zero for any other device. It tells what /dev/tty or /dev/ptmx stood for when it was opened.
unsigned terminal_number(int fd) {
  unsigned number = 0;
  return isatty(fd) != 0 && ioctl(fd, TIOCGDEV, &number) == 0 ? number : 0;
}

Fd reopen_device(int stream, const struct stat& status, int flags) {
  const Fd tree = copy_tree(find_again(stream, status), device_mount);
  if (!tree) return {};
  Fd ours(open(link_to(tree.get()).c_str(), (flags & O_ACCMODE) | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  const unsigned terminal = terminal_number(stream);
  if (!ours || fcntl(ours.get(), F_SETFL, flags) != 0 || terminal_number(ours.get()) != terminal) return {};
  if ((flags & O_ACCMODE) != O_RDONLY || terminal != 0 || is_in_own_dev(status)) return ours;
  mount_attr no_more{.attr_set = MOUNT_ATTR_NODEV};  // A read-only mount would let it be opened for writing.
  return mount_setattr(tree.get(), "", AT_EMPTY_PATH, &no_more, sizeof no_more) == 0 ? std::move(ours) : Fd();
}

}  // namespace

Result<> Streams::protect() {
  for (const int stream : standard_streams) {
    struct stat status{};
    const int flags = fcntl(stream, F_GETFL);
    if (fstat(stream, &status) != 0) return fail_errno("cannot examine descriptor {}", stream);
    if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode)) {
      if (auto prepared = prepare_device(stream, status, flags); !prepared) return prepared;
    }
    if ((flags & O_ACCMODE) != O_RDONLY) continue;
    if (S_ISFIFO(status.st_mode) && !feeds_.emplace_back().take_over(stream)) {
      return fail_errno("cannot keep the pipe of descriptor {} from being written", stream);
    }
    if (!S_ISREG(status.st_mode) || !needs_protection(stream, status, flags)) continue;
    Fd ours = reopen(copy_tree(find_again(stream, status), read_only_mount));
    if (!exchange(stream, ours ? std::move(ours) : sealed_copy(stream))) {
      return fail_errno("cannot keep the file of descriptor {} from being changed", stream);
    }
  }
  return {};
}

Result<> Streams::prepare_device(int stream, const struct stat& status, int flags) {
  if (is_null(status)) {  // The sandbox's own saves a mount.
    devices_.push_back({stream, flags});
    return {};
  }
  const bool is_terminal = isatty(stream) != 0;
  const bool is_shared_anyway = is_terminal || is_in_own_dev(status);
  if (!needs_protection(stream, status, flags) || (is_shared_anyway && is_on_read_only_mount(stream))) return {};
  const auto alike = std::ranges::find_if(devices_, [&](const Device& device) {
    const struct stat other = status_of(device.ours);
    return device.flags == flags && other.st_dev == status.st_dev && other.st_ino == status.st_ino;
  });
  Fd ours =
      alike != devices_.end() ? Fd(fcntl(alike->ours.get(), F_DUPFD_CLOEXEC, 0)) : reopen_device(stream, status, flags);
  if (ours) {
    devices_.push_back({stream, flags, std::move(ours)});
  } else if (major(status.st_rdev) != UNIX98_PTY_SLAVE_MAJOR || !is_terminal) {  // A container's may have no name here.
    return fail("cannot open the device of descriptor {} again, to keep it from being changed; use a pipe", stream);
  }
  return {};
}

Result<> Streams::exchange_devices() {
  for (auto& [stream, flags, ours] : std::exchange(devices_, {})) {
    if (!ours) ours = Fd(open("/dev/null", (flags & O_ACCMODE) | O_CLOEXEC));
    const bool has_position = S_ISBLK(status_of(ours).st_mode);
    const bool is_done = has_position ? exchange(stream, std::move(ours)) : ours && dup2(ours.get(), stream) >= 0;
    if (!is_done) return fail_errno("cannot keep the device of descriptor {} from being changed", stream);
  }
  return {};
}

bool Streams::exchange(int stream, Fd ours) {
  if (!ours) return false;
  const off_t start = std::max<off_t>(lseek(stream, 0, SEEK_CUR), 0);
  Fd callers(fcntl(stream, F_DUPFD_CLOEXEC, 0));
  if ((start > 0 && lseek(ours.get(), start, SEEK_SET) < 0) || dup2(ours.get(), stream) < 0) return false;
  exchanges_.push_back({std::move(callers), std::move(ours), start});
  return true;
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

}  // namespace srt::launcher
