#pragma once

#include <optional>
#include <string>

#include "base/error.hpp"
#include "base/units.hpp"
#include "policy/settings/credentials.hpp"
#include "proxy/io/watched_file.hpp"

namespace srt {

// Where the value of an `inject` entry comes from. No error holds any of it.
class Source {
 public:
  static constexpr std::size_t max_size = 16 * kib;

  explicit Source(const InjectEntry& entry);

  // Reads the file again if it has changed. True if that made a difference.
  bool refresh();
  [[nodiscard]] const Result<std::string>& value() const { return value_; }

 private:
  std::optional<WatchedFile> file_;
  Result<std::string> value_;
};

}  // namespace srt
