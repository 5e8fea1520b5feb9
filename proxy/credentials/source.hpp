#pragma once

#include <optional>
#include <string>

#include "base/error.hpp"
#include "base/units.hpp"
#include "policy/settings/credentials.hpp"
#include "proxy/io/live_file.hpp"

namespace srt {

// Where the value of an `inject` entry comes from. No error holds any of it.
class Source {
 public:
  using File = LiveFile<Result<std::string>>;
  static constexpr std::size_t max_size = 16 * kib;

  explicit Source(const InjectEntry& entry);

  // Null for a variable. After a refresh of that, catch_up() takes its value, and says whether that made a difference.
  [[nodiscard]] File* file() const { return file_.get(); }
  bool catch_up();

  [[nodiscard]] const Result<std::string>& value() const { return value_; }

 private:
  std::shared_ptr<File> file_;
  Result<std::string> value_;
};

}  // namespace srt
