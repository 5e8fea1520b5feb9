#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "launcher/linux/descriptors.hpp"
#include "launcher/linux/host_files.hpp"

namespace srt::launcher {

// Notes all that it is asked, so that it can tell later whether any answer would differ.
class NotedFiles final : public Files {
 public:
  explicit NotedFiles(const HostFiles& host) : host_(host) {}

  [[nodiscard]] bool are_unchanged() const {
    return std::ranges::all_of(notes_, [&](const Note& note) { return look_at(note.path, note.has_content) == note; });
  }

  [[nodiscard]] Kind kind(const std::string& path) const override {
    notes_.push_back(look_at(path, /*has_content=*/false));
    return host_.kind(path);
  }
  [[nodiscard]] std::optional<std::string> link_target(const std::string& path) const override {
    notes_.push_back(look_at(path, /*has_content=*/true));
    return host_.link_target(path);
  }
  [[nodiscard]] std::optional<std::vector<DirectoryEntry>> list(const std::string& directory) const override {
    notes_.push_back(look_at(directory, /*has_content=*/true));
    return host_.list(directory);
  }
  [[nodiscard]] std::optional<std::string> read(const std::string& path, std::size_t limit) const override {
    notes_.push_back(look_at(path, /*has_content=*/true));
    return host_.read(path, limit);
  }
  [[nodiscard]] Permission may_write(const std::string& path) const override { return host_.may_write(path); }
  [[nodiscard]] bool is_callers(const std::string& path) const override { return host_.is_callers(path); }

 private:
  struct Note {
    std::string path;
    bool has_content;
    int error = 0;
    mode_t type = 0;
    FileId id;
    std::int64_t changed_at = 0;
    std::uint64_t size = 0;
    bool operator==(const Note&) const = default;
  };

  [[nodiscard]] Note look_at(const std::string& path, bool has_content) const {
    const auto status = host_.status(path);
    if (!status) return {path, has_content, errno};
    const mode_t type = status->stx_mode & S_IFMT;
    if (!has_content) return {path, has_content, 0, type};
    return {path, has_content, 0, type, FileId(*status), nanoseconds_of(status->stx_ctime), status->stx_size};
  }

  const HostFiles& host_;
  mutable std::vector<Note> notes_;
};

}  // namespace srt::launcher
