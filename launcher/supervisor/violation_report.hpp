#pragma once

#include "control/attribution.hpp"
#include "launcher/supervisor/console.hpp"
#include "launcher/supervisor/report_writer.hpp"

namespace srt::launcher {

// The file of --violations; no descriptor if there is none, or it is `-`.
[[nodiscard]] Result<Fd> open_violations_file(const Launch& launch);

// Takes one command's violations to where --violations, --annotate and srt-ctl want them.
class ViolationReport {
 public:
  ViolationReport(const Launch& launch, Fd file, ReportWriter& errors, Console& console);

  void add(Violation violation);
  void count_lost(std::uint64_t count) { lost_ += count; }

  [[nodiscard]] pollfd interest() const { return to_file_.interest(); }
  void flush() { to_file_.flush(); }

  // Completes the file, and gives `errors` its last words. The arguments are those of ReportWriter::finish().
  void finish(int signals, bool hurried);

 private:
  void remember(std::string line);

  const Launch& launch_;
  Attribution command_;
  Fd file_;
  ReportWriter to_file_;
  ReportWriter& errors_;
  Console& console_;
  std::vector<std::pair<std::string, std::uint64_t>> latest_;  // Different lines, with how often each came.
  std::uint64_t lost_ = 0;
};

}  // namespace srt::launcher
