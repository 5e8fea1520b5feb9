#include "launcher/linux/view/directory_watch.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <limits>
#include <span>

#include "launcher/linux/process.hpp"

namespace srt::launcher {
namespace {

using namespace std::chrono_literals;

constexpr rlim_t spare_descriptors = 32;
constexpr std::array<std::chrono::milliseconds, 2> poll_intervals{25ms, 400ms};
constexpr auto longest_rest = 15ms;

// Whether every change goes through this kernel and this mount. Any kind that we do not know is polled.
bool is_local(const Fd& directory) {
  constexpr std::array<std::uint32_t, 14> kinds{
      EXT4_SUPER_MAGIC,  XFS_SUPER_MAGIC,       BTRFS_SUPER_MAGIC,  F2FS_SUPER_MAGIC,       TMPFS_MAGIC,
      RAMFS_MAGIC,       SYSFS_MAGIC,           SQUASHFS_MAGIC,     MSDOS_SUPER_MAGIC,      EROFS_SUPER_MAGIC_V1,
      EXFAT_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC, /*ZFS*/ 0x2fc12fc1, /*bcachefs*/ 0xca451a4e};
  struct statfs system{};
  return fstatfs(directory.get(), &system) == 0 &&
         std::ranges::count(kinds, static_cast<std::uint32_t>(system.f_type)) > 0;
}

// For one report.
bool ask_for_signal(const Fd& directory) {
  return fcntl(directory.get(), F_NOTIFY, DN_CREATE | DN_DELETE | DN_RENAME) == 0;
}

bool can_keep_open(const Fd& directory) {
  rlimit limit{};
  return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
         static_cast<rlim_t>(directory.get()) + spare_descriptors < limit.rlim_cur;
}

}  // namespace

Result<> DirectoryWatch::open() {
  const sigset_t set = signal_set({signals()[0], signals()[1]});
  sigprocmask(SIG_BLOCK, &set, nullptr);
  signals_.reset(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals_) return fail_errno("cannot watch the denied paths");
  return {};
}

void DirectoryWatch::add(std::string_view directory, Concern concern) {
  const auto [entry, is_new] = entries_.try_emplace(std::string(directory));
  entry->second.concern = std::max(entry->second.concern, concern);
  if (is_new && !start(entry->first, entry->second)) forget(entry);
}

bool DirectoryWatch::start(const std::string& path, Entry& entry) {
  paths_.erase(entry.directory.get());
  entry = {.concern = entry.concern};
  Fd directory = files_.open(path, O_RDONLY | O_DIRECTORY);
  const bool is_open = static_cast<bool>(directory);
  if (!is_open) directory = files_.open(path, O_PATH | O_DIRECTORY);
  const auto status = directory ? status_at(directory.get(), "") : std::nullopt;
  if (!status) return false;
  entry.id = FileId(*status);
  entry.changed_at = nanoseconds_of(status->stx_ctime);
  entry.is_remote = !is_local(directory);
  if (is_open && can_keep_open(directory) && fcntl(directory.get(), F_SETSIG, SIGRTMIN) == 0 &&
      ask_for_signal(directory)) {
    paths_[directory.get()] = path;
    entry.directory = std::move(directory);
  }
  auto& next = next_poll_.at(entry.is_remote ? 1 : 0);
  if (!next && (entry.is_remote || !entry.directory)) next = Clock::now() + poll_intervals.at(entry.is_remote ? 1 : 0);
  return true;
}

void DirectoryWatch::forget(Entries::iterator entry) {
  paths_.erase(entry->second.directory.get());
  entries_.erase(entry);
}

pollfd DirectoryWatch::interest() const { return {Clock::now() < rests_until_ ? -1 : signals_.get(), POLLIN}; }

int DirectoryWatch::timeout_ms() const {
  const auto now = Clock::now();
  auto next = now < rests_until_ ? rests_until_ : Clock::time_point::max();
  for (const auto& poll : next_poll_) next = std::min(next, std::max(poll.value_or(next), rests_until_));
  if (next == Clock::time_point::max()) return -1;
  return static_cast<int>(std::max(std::chrono::ceil<std::chrono::milliseconds>(next - now), 0ms).count());
}

PathSet DirectoryWatch::take() {
  taken_at_ = Clock::now();
  PathSet changed;
  read_signals(changed);
  for (const bool remote : {false, true}) poll_entries(remote, changed);
  for (const std::string& path : changed) follow(path, changed);  // What it adds sorts later.
  return changed;
}

void DirectoryWatch::rest() {
  const auto now = Clock::now();
  const auto busy = now - taken_at_;
  if (busy > 200us) rests_until_ = now + std::min<Clock::duration>(4 * busy, longest_rest);
}

// Each directory sends one signal and then waits to be asked again, so this comes to an end.
void DirectoryWatch::read_signals(PathSet& changed) {
  std::array<signalfd_siginfo, 64> batch;
  for (std::size_t count = 0; count <= paths_.size(); count += batch.size()) {
    const ssize_t size = read(signals_.get(), batch.data(), sizeof batch);
    if (size <= 0) return;
    for (const signalfd_siginfo& signal : std::span(batch).first(size / sizeof batch[0])) {
      if (const auto path = paths_.find(signal.ssi_fd); path != paths_.end()) changed.insert(path->second);
      if (signal.ssi_signo != SIGIO) continue;
      for (const auto& [fd, path] : paths_) changed.insert(path);  // The kernel had no room to say where.
    }
  }
}

void DirectoryWatch::poll_entries(bool remote, PathSet& changed) {
  auto& next = next_poll_.at(remote ? 1 : 0);
  if (!next || Clock::now() < *next) return;
  for (auto& [path, entry] : entries_) {
    if (entry.is_remote != remote || (!remote && entry.directory)) continue;
    const auto status = files_.status(path, AT_STATX_FORCE_SYNC);
    const std::int64_t changed_at = status ? nanoseconds_of(status->stx_ctime) : -1;
    const bool differs = std::exchange(entry.changed_at, changed_at) != changed_at;
    const bool may_have_changed = std::exchange(entry.may_change_unseen, differs) || differs;
    if (may_have_changed || (remote && entry.concern == Concern::mounts)) changed.insert(path);
  }
  next = Clock::now() + poll_intervals.at(remote ? 1 : 0);
}

bool DirectoryWatch::is_replaced(const Entries::value_type& entry) const {
  const auto status = files_.status(entry.first);
  return !status || FileId(*status) != entry.second.id;
}

// Watches on, and finds those below that were replaced.
void DirectoryWatch::follow(const std::string& path, PathSet& changed) {
  const auto entry = entries_.find(path);
  if (entry == entries_.end()) return;
  const Fd& directory = entry->second.directory;
  if (is_replaced(*entry)) {
    if (!directory || !is_removed(directory)) moved_.insert(path);
    if (!start(path, entry->second)) forget(entry);
  } else if (directory) {
    ask_for_signal(directory);
  }
  const auto past = [&](const std::string& tree) {
    return entries_.lower_bound(tree + std::numeric_limits<char>::min());
  };
  for (auto inner = entries_.upper_bound(path); inner != entries_.end() && is_within(inner->first, path);
       inner = past(inner->first)) {
    if (is_replaced(*inner)) changed.insert(inner->first);
  }
}

}  // namespace srt::launcher
