#include "launcher/linux/stand_ins.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "base/fd.hpp"
#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/host_files.hpp"
#include "launcher/linux/process.hpp"
#include "launcher/rules/path.hpp"

namespace srt::launcher {
namespace {

constexpr mode_t file_mode = S_IFREG | S_ISVTX | 0600;
constexpr mode_t directory_mode = S_IFDIR | S_ISVTX | 0700;

// In February 1993, and even, so that every file system can store it.
constexpr timespec mark{.tv_sec = 728'986'228};

// Bash reads only the first of its profiles that exists, so an empty one would hide the real one.
std::string_view content_for(std::string_view name) {
  if (name == "commondir") return "./\n";  // Git dies of an empty one.
  if (name != ".bash_profile") return "";
  return "if [ -r ~/.bash_login ]; then . ~/.bash_login; elif [ -r ~/.profile ]; then . ~/.profile; fi\n";
}

bool create_file(int directory, const std::string& name) {
  const Fd file(openat(directory, name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, file_mode & ALLPERMS));
  return file && write_all(file.get(), content_for(name));
}

bool make_stand_in(int directory, const std::string& name, StandIn::Shape shape) {
  if (shape == StandIn::Shape::socket) {
    if (mknodat(directory, name.c_str(), socket_stand_in_mode, 0) == 0) return true;
    if (errno == EEXIST) return false;
    // Some file systems have no sockets. Git overlooks an empty directory too.
  }
  const bool is_made = shape == StandIn::Shape::file ? create_file(directory, name)
                                                     : mkdirat(directory, name.c_str(), directory_mode & ALLPERMS) == 0;
  if (is_made) utimensat(directory, name.c_str(), std::array{mark, mark}.data(), AT_SYMLINK_NOFOLLOW);
  return is_made;
}

bool has_our_mode(const struct statx& status) {
  return status.stx_mode == file_mode || (status.stx_mode & ~S_ISGID) == directory_mode;
}

bool is_unused(int directory, const std::string& path, const struct statx& status) {
  if (S_ISREG(status.stx_mode)) return std::cmp_equal(status.stx_size, content_for(name_of(path)).size());
  const Fd inside(openat(directory, path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  const auto entries = inside ? read_directory(inside.get()) : std::nullopt;
  return entries && entries->empty();
}

// Another launch may only just have made it. A file of the user's that happens to have our mode never gets the mark.
bool gets_the_mark(int directory, const std::string& path, const struct statx& status) {
  using namespace std::chrono;
  const sys_time<nanoseconds> made(seconds(status.stx_mtime.tv_sec) + nanoseconds(status.stx_mtime.tv_nsec));
  while (abs(system_clock::now() - made) < 50ms) {
    std::this_thread::sleep_for(1ms);
    const auto later = status_at(directory, path);
    if (!later || later->stx_mtime.tv_sec != status.stx_mtime.tv_sec)
      return later && later->stx_mtime.tv_sec == mark.tv_sec;
  }
  return false;
}

}  // namespace

bool create_stand_in(int directory, const std::string& name, StandIn::Shape shape) {
  const WithoutUmask exact_modes;
  return make_stand_in(directory, name, shape) || errno == EEXIST;
}

bool is_stand_in(int directory, const std::string& path, const struct statx& status) {
  if (status.stx_mode == socket_stand_in_mode) return true;
  if (status.stx_mtime.tv_sec == mark.tv_sec) return is_unused(directory, path, status);
  return has_our_mode(status) && is_unused(directory, path, status) && gets_the_mark(directory, path, status);
}

// Under a name that we planned the mode is proof enough, since a touch takes the mark away.
void clear_stand_ins(int directory, std::string_view path, std::span<const StandIn> planned) {
  lseek(directory, 0, SEEK_SET);
  for (const auto& [name, type] : read_directory(directory).value_or(std::vector<RawEntry>())) {
    const bool may_be_our_file = name.starts_with('.') || name.starts_with("config") || name == "commondir";
    if (type == DT_REG && !may_be_our_file) continue;
    const auto status = status_at(directory, name);
    if (!status) continue;
    const bool is_planned = has_our_mode(*status) && std::ranges::count(planned, join(path, name), &StandIn::path) > 0;
    if (is_planned ? is_unused(directory, name, *status) : is_stand_in(directory, name, *status)) {
      unlinkat(directory, name.c_str(), S_ISDIR(status->stx_mode) ? AT_REMOVEDIR : 0);
    }
  }
}

}  // namespace srt::launcher
