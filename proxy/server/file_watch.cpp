#include "proxy/server/file_watch.hpp"

#include <sys/stat.h>

#include "proxy/io/off_loop.hpp"

namespace srt {

void FileWatch::watch(std::set<std::string> paths, std::chrono::system_clock::time_point since) {
  paths_ = std::move(paths);
  since_ = since;
  std::erase_if(known_, [&](const auto& entry) { return !paths_.contains(entry.first); });
}

Task<FileWatch::Stamps> FileWatch::look() {
  co_await sleep_for(loop_, 500ms);
  std::move_only_function<Stamps()> work = [paths = paths_] {
    Stamps stamps;
    for (const std::string& path : paths) {
      struct stat info{};
      if (::stat(path.c_str(), &info) != 0 || !S_ISREG(info.st_mode)) info = {};
      stamps[path] = {info.st_dev, info.st_ino,
                      std::chrono::seconds(info.st_ctim.tv_sec) + std::chrono::nanoseconds(info.st_ctim.tv_nsec)};
    }
    return stamps;
  };
  co_return co_await off_loop(loop_, std::move(work));
}

Task<> FileWatch::change() {
  for (Stamps earlier; true;) {
    Stamps now = co_await look();
    for (const auto& [path, stamp] : now) {
      if (stamp.changed < since_.time_since_epoch()) known_.emplace(path, stamp);
    }
    if (now != known_ && now == earlier) {
      known_ = std::move(now);
      co_return;
    }
    earlier = std::move(now);
  }
}

}  // namespace srt
