#pragma once

#include <optional>

#include "launcher/supervisor/report_writer.hpp"
#include "launcher/supervisor/updates.hpp"

namespace srt::launcher {

// The descriptor of --control-fd. Its flags stay as they are, since the caller may share them.
class ControlInput {
 public:
  ControlInput(std::optional<int> fd, Tls tls, ReportWriter& errors)
      : fd_(fd.value_or(-1)), errors_(errors), reader_(tls) {}

  [[nodiscard]] pollfd interest() const { return {fd_.get(), POLLIN}; }

  // Reads what is there, but not for long. Returns the latest valid settings, if there are new ones. Fails if the
  // channel broke before its first line: the caller's settings will then never come.
  [[nodiscard]] Result<std::optional<json::Value>> read();

 private:
  [[nodiscard]] Result<> read_once();

  Fd fd_;
  ReportWriter& errors_;
  UpdateReader reader_;
};

}  // namespace srt::launcher
