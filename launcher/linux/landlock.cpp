#include "launcher/linux/landlock.hpp"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "launcher/linux/descriptors.hpp"

namespace srt::launcher {
namespace {

// The kernel's interface, where it is newer than the headers that we build with.
struct RulesetAttributes {
  std::uint64_t handled_access_fs;
  std::uint64_t handled_access_net;
  std::uint64_t scoped;
};
constexpr std::uint64_t access_refer = 1 << 13;         // ABI 2
constexpr std::uint64_t access_truncate = 1 << 14;      // ABI 3
constexpr std::uint64_t scope_signal = 1 << 1;          // ABI 6
constexpr std::uint64_t access_resolve_unix = 1 << 16;  // ABI 9

constexpr std::uint64_t file_rights = LANDLOCK_ACCESS_FS_WRITE_FILE | access_truncate | access_resolve_unix;
constexpr std::uint64_t directory_changes =
    LANDLOCK_ACCESS_FS_REMOVE_DIR | LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_CHAR |
    LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK |
    LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SYM | access_refer;

bool allow(const Fd& ruleset, int file, std::uint64_t rights) {
  struct stat status{};
  if (file < 0 || fstat(file, &status) != 0) return false;
  const landlock_path_beneath_attr rule{S_ISDIR(status.st_mode) ? rights : rights & file_rights, file};
  return syscall(SYS_landlock_add_rule, ruleset.get(), LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0;
}

bool allow(const Fd& ruleset, const std::string& path, std::uint64_t rights) {
  return allow(ruleset, open_without_links(AT_FDCWD, path, O_PATH).get(), rights);
}

Result<> allow_writes(const Fd& ruleset, const FilePlan& files, std::uint64_t rights) {
  std::vector<std::string> paths{"/dev", "/proc"};
  for (const Region& region : files.regions) {
    // With the broker, it alone changes the host's files.
    if (files.is_brokered ? region.is_temporary : region.takes_writes()) paths.push_back(region.path);
  }
  for (const std::string& path : paths) {
    if (!allow(ruleset, path, rights) && !is_gone(errno)) return fail_errno("cannot make {} writable", path);
  }
  // For /dev/stdout and its kin. This fails for a pipe, which needs no rule.
  for (const int stream : standard_streams) {
    if ((fcntl(stream, F_GETFL) & O_ACCMODE) != O_RDONLY) allow(ruleset, stream, rights);
  }
  return {};
}

}  // namespace

LandlockFeatures landlock_features() {
  const long abi = syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION);
  return {.files = abi >= 2, .truncation = abi >= 3, .signals = abi >= 6, .unix_sockets = abi >= 9};
}

LandlockDuties landlock_duties(const Plan& plan) {
  const LandlockFeatures kernel = landlock_features();
  // Any rule on files forbids mounting, which is what nested namespaces are for.
  const bool files = kernel.files && !plan.nested_user_namespaces;
  return {.writes = files,
          .truncation = files && kernel.truncation,
          .unix_sockets = files && kernel.unix_sockets && !plan.any_unix_socket,
          .signals = kernel.signals};
}

Result<Fd> make_landlock_ruleset(const Plan& plan, const LandlockDuties& duties) {
  if (!duties.writes && !duties.signals) return {};
  const std::uint64_t writes = (duties.writes ? LANDLOCK_ACCESS_FS_WRITE_FILE | directory_changes : 0) |
                               (duties.truncation ? access_truncate : 0);
  const RulesetAttributes attributes{.handled_access_fs = writes | (duties.unix_sockets ? access_resolve_unix : 0),
                                     .scoped = duties.signals ? scope_signal : 0};
  Fd ruleset(static_cast<int>(syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0)));
  if (!ruleset) return fail_errno("cannot create a Landlock ruleset");
  if (duties.writes) {
    if (auto allowed = allow_writes(ruleset, plan.files, writes); !allowed) return failure_of(allowed);
  }
  if (duties.unix_sockets) {
    for (const std::string& path : plan.unix_sockets) {
      if (plan.files.region_of(path).access == Access::hidden) continue;
      if (!allow(ruleset, path, access_resolve_unix) && errno != ENOENT) return fail_errno("cannot admit {}", path);
    }
  }
  return ruleset;
}

bool apply_landlock(const Fd& ruleset) {
  return !ruleset || syscall(SYS_landlock_restrict_self, ruleset.get(), 0) == 0;
}

}  // namespace srt::launcher
