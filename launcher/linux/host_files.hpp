#pragma once

#include "launcher/plan/files.hpp"

namespace srt::launcher {

class HostFiles final : public Files {
 public:
  [[nodiscard]] Kind kind(const std::string& path) const override;
  [[nodiscard]] std::optional<std::string> link_target(const std::string& path) const override;
  [[nodiscard]] std::optional<std::vector<DirectoryEntry>> list(const std::string& directory) const override;
  [[nodiscard]] Permission may_write(const std::string& path) const override;
  [[nodiscard]] bool is_callers(const std::string& path) const override;
};

struct RawEntry {
  std::string name;
  unsigned char type;  // DT_*
};

// The rest of an open directory, less the dots.
[[nodiscard]] std::optional<std::vector<RawEntry>> read_directory(int directory);

}  // namespace srt::launcher
