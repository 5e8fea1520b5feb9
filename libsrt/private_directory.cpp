#include "libsrt/private_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "launcher/linux/host_files.hpp"
#include "launcher/rules/path.hpp"

namespace srt::library {
namespace {

constexpr const char* place = "/dev/shm";
constexpr std::string_view prefix = "srt-library-";
constexpr const char* mark = "locked";  // Without it, its maker may be just about to lock it.

Fd open_directory(const std::string& path) {
  return Fd(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

std::vector<launcher::RawEntry> entries_of(const Fd& directory) {
  return launcher::read_directory(directory.get()).value_or(std::vector<launcher::RawEntry>());
}

void remove_whole(const std::string& path, const Fd& directory) {
  for (const auto& entry : entries_of(directory)) ::unlinkat(directory.get(), entry.name.c_str(), 0);
  ::rmdir(path.c_str());
}

bool is_abandoned(const Fd& directory) {
  struct stat status{};
  return ::fstat(directory.get(), &status) == 0 && status.st_uid == ::geteuid() &&
         ::faccessat(directory.get(), mark, F_OK, 0) == 0 && ::flock(directory.get(), LOCK_EX | LOCK_NB) == 0;
}

void remove_abandoned() {
  for (const auto& entry : entries_of(open_directory(place))) {
    if (!entry.name.starts_with(prefix)) continue;
    const std::string path = launcher::join(place, entry.name);
    if (const Fd directory = open_directory(path); is_abandoned(directory)) remove_whole(path, directory);
  }
}

}  // namespace

Result<std::unique_ptr<PrivateDirectory>> PrivateDirectory::create() {
  if (!open_directory(place)) return fail_errno("{} must be a directory, and no link", place);
  remove_abandoned();
  std::string path = fmt::format("{}/{}XXXXXX", place, prefix);
  if (::mkdtemp(path.data()) == nullptr) return fail_errno("cannot make a directory in {}", place);
  auto made = std::make_unique<PrivateDirectory>(path, open_directory(path));
  if (::flock(made->directory_.get(), LOCK_EX | LOCK_NB) != 0) return fail_errno("cannot lock {}", path);
  if (auto marked = made->write(mark, ""); !marked) return failure_of(marked);
  return made;
}

PrivateDirectory::~PrivateDirectory() { remove_whole(path_, directory_); }

std::string PrivateDirectory::path_of(std::string_view name) const { return launcher::join(path_, name); }

Result<> PrivateDirectory::write(const std::string& name, std::string_view content) const {
  const Fd file(::openat(directory_.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400));
  if (!file) return fail_errno("cannot make {}", path_of(name));
  const auto written = write_all(file.get(), content);
  if (written) return {};
  remove(name);
  return fail("cannot write {}: {}", path_of(name), written.error().message);
}

void PrivateDirectory::remove(const std::string& name) const { ::unlinkat(directory_.get(), name.c_str(), 0); }

}  // namespace srt::library
