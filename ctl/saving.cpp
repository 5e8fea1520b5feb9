#include "ctl/saving.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>

#include "base/fd.hpp"
#include "ctl/settings_edit.hpp"
#include "policy/settings/load.hpp"

namespace srt::ctl {
namespace {

// With the keys that sandbox-runtime needs too.
constexpr std::string_view new_settings = R"({
  "network": {"allowedDomains": [], "deniedDomains": []},
  "filesystem": {"denyRead": [], "allowWrite": [], "denyWrite": []}
}
)";

// In place, since a sandbox guards this file and its name, but would let its command tamper with a draft beside it.
// The room is reserved first, so that a full disk leaves it whole.
Result<> overwrite(const Fd& file, std::string_view content) {
  const auto size = static_cast<off_t>(content.size());
  if (fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, size) != 0 && errno != EOPNOTSUPP) return fail_errno("no room");
  if (auto written = write_all(file.get(), content); !written) return written;
  return ftruncate(file.get(), size) == 0 && fsync(file.get()) == 0 ? Result<>() : fail_errno("cannot finish");
}

// It gets its name only once it is whole, so no launch finds it empty. False if the name is taken, or the file system
// cannot do this.
bool create_whole(const std::string& path, std::string_view content) {
  const Fd file(open(std::filesystem::path(path).parent_path().c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0600));
  const std::string link = fmt::format("/proc/self/fd/{}", file.get());
  return file && overwrite(file, content) &&
         linkat(AT_FDCWD, link.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0;
}

Result<> add_to_file(const std::string& path, const std::string& host) {
  auto fresh = with_allowed_domain(new_settings, path, host);
  if (!fresh) return failure_of(fresh);
  if (access(path.c_str(), F_OK) != 0 && create_whole(path, *fresh)) return {};
  const Fd file(open(path.c_str(), O_RDWR | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0600));
  if (!file || flock(file.get(), LOCK_EX) != 0) return fail_errno("cannot open it");
  auto before = read_regular_file(path, max_settings_size);
  if (!before) return failure_of(before);
  auto after = before->empty() ? fresh : with_allowed_domain(*before, path, host);
  return after ? overwrite(file, *after) : failure_of(after);
}

}  // namespace

Result<> save_allowed_domain(const control::SandboxFacts& sandbox, const std::string& host) {
  const std::string& path = sandbox.settings_file;
  if (path.empty()) return fail("the sandbox has no settings file, and no home to keep one in");
  const Result<> added = sandbox.masks_lack_hosts
                             ? fail("a mask has no injectHosts, so the allowed hosts decide who gets its secret")
                             : add_to_file(path, host);
  return added ? added : fail("cannot add {} to {}: {}", host, path, added.error().message);
}

}  // namespace srt::ctl
