#pragma once

#include <fcntl.h>
#include <sys/stat.h>

#include "base/fd.hpp"
#include "launcher/rules/files.hpp"

namespace srt::launcher {

class HostFiles final : public Files {
 public:
  HostFiles() = default;
  explicit HostFiles(const Fd& root) : root_(root.get()) {}  // For a process that has another.

  [[nodiscard]] Kind kind(const std::string& path) const override;
  [[nodiscard]] std::optional<std::string> link_target(const std::string& path) const override;
  [[nodiscard]] std::optional<std::vector<DirectoryEntry>> list(const std::string& directory) const override;
  [[nodiscard]] std::optional<std::string> read(const std::string& path, std::size_t limit) const override;
  [[nodiscard]] Permission may_write(const std::string& path) const override;
  [[nodiscard]] bool is_callers(const std::string& path) const override;
  [[nodiscard]] bool is_character_device(const std::string& path) const override;

  // A failure leaves errno set.
  [[nodiscard]] std::optional<struct statx> status(const std::string& path, int flags = 0) const;
  [[nodiscard]] Fd open(const std::string& path, int flags) const;  // Through no link.

 private:
  [[nodiscard]] std::string from_root(const std::string& path) const { return root_ == AT_FDCWD ? path : '.' + path; }

  int root_ = AT_FDCWD;
};

struct RawEntry {
  std::string name;
  unsigned char type;  // DT_*
};

// The rest of an open directory, less the dots.
[[nodiscard]] std::optional<std::vector<RawEntry>> read_directory(int directory);

[[nodiscard]] bool is_removed(const Fd& directory);

}  // namespace srt::launcher
