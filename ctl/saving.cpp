#include "ctl/saving.hpp"

#include <fcntl.h>
#include <sys/stat.h>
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

Result<> replace_file(const std::string& path, std::string_view content, mode_t mode) {
  std::string draft = path + ".XXXXXX";
  const Fd file(mkostemp(draft.data(), O_CLOEXEC));
  if (file && write_all(file.get(), content) && fchmod(file.get(), mode) == 0 && fsync(file.get()) == 0 &&
      rename(draft.c_str(), path.c_str()) == 0)
    return {};
  Result<> failed = fail_errno("cannot write {}", path);
  if (file) unlink(draft.c_str());
  return failed;
}

}  // namespace

Result<> save_allowed_domain(const std::string& path, const std::string& host) {
  if (path.empty()) return fail("the sandbox has no settings file, and no home to keep one in");
  std::error_code error;
  const std::string real = std::filesystem::weakly_canonical(path, error);
  if (error) return fail("{}: {}", path, error.message());
  struct stat status{.st_mode = 0600};
  const bool exists = stat(real.c_str(), &status) == 0;
  auto before = exists ? read_regular_file(real, max_settings_size) : std::string(new_settings);
  const auto after = before ? with_allowed_domain(*before, path, host) : failure_of(before);
  if (!after) return fail("cannot add {} to {}: {}", host, path, after.error().message);
  return replace_file(real, *after, status.st_mode & ACCESSPERMS);
}

}  // namespace srt::ctl
