#pragma once

#include <optional>
#include <string>
#include <vector>

namespace srt::launcher {

// The paths that git tracks, relative to the top of the work tree.
class GitIndex {
 public:
  // Nothing if it is damaged, of a version after 4, or split into two files.
  [[nodiscard]] static std::optional<GitIndex> parse(std::string_view bytes);

  [[nodiscard]] bool has_file(std::string_view path) const;
  [[nodiscard]] bool has_file_within(std::string_view directory) const;

 private:
  [[nodiscard]] static std::optional<GitIndex> parse(std::string_view bytes, std::size_t hash_size);

  std::vector<std::string> paths_;  // In byte order.
};

}  // namespace srt::launcher
