#include "launcher/linux/sandbox/directory_watch.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>

#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/process.hpp"

namespace srt::launcher {
namespace {

constexpr rlim_t spare_descriptors = 32;

}  // namespace

Result<> DirectoryWatch::open() {
  const sigset_t set = signal_set({signals()[0], signals()[1]});
  sigprocmask(SIG_BLOCK, &set, nullptr);
  signals_.reset(signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK));
  if (!signals_) return fail_errno("cannot watch the guarded paths");
  return {};
}

// One batch only, so that a flood of signals cannot keep the caller from acting on them.
DirectoryWatch::Changes DirectoryWatch::take() const {
  std::array<signalfd_siginfo, 64> batch;
  const auto size = static_cast<std::size_t>(std::max<ssize_t>(read(signals_.get(), batch.data(), sizeof batch), 0));
  Changes changes;
  for (const signalfd_siginfo& signal : std::span(batch).first(size / sizeof batch[0])) {
    changes.directories.insert(signal.ssi_fd);
    changes.anywhere |= signal.ssi_signo == SIGIO;
  }
  return changes;
}

Fd DirectoryWatch::open_directory(const Fd& directory) {
  Fd opened = open_without_links(directory.get(), ".", O_RDONLY | O_DIRECTORY);
  rlimit limit{};
  const bool is_usable = opened && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
                         static_cast<rlim_t>(opened.get()) + spare_descriptors < limit.rlim_cur &&
                         fcntl(opened.get(), F_SETSIG, SIGRTMIN) == 0;
  return is_usable ? std::move(opened) : Fd();
}

bool DirectoryWatch::await_change(const Fd& directory) {
  return fcntl(directory.get(), F_NOTIFY, DN_CREATE | DN_DELETE) == 0;
}

}  // namespace srt::launcher
