#pragma once

#include <memory>
#include <span>
#include <string>

#include "policy/ip_address.hpp"
#include "proxy/io/stopwatch.hpp"
#include "proxy/record/log.hpp"

namespace srt {

// One line of the audit log. What is empty is left out. srt-audit(5) is the format.
class AuditLine {
 public:
  AuditLine(std::string_view event, std::uint64_t connection);

  AuditLine& text(std::string_view name, std::string_view value);
  AuditLine& texts(std::string_view name, std::span<const std::string> values);
  AuditLine& endpoint(std::string_view name, const std::optional<Endpoint>& value);
  AuditLine& number(std::string_view name, std::optional<std::uint64_t> value);
  AuditLine& milliseconds(std::string_view name, std::uint64_t microseconds);
  [[nodiscard]] std::string_view finish() { return line_ += '}'; }

 private:
  std::string& key(std::string_view name) { return line_.append(",\"").append(name).append("\":"); }

  std::string line_;
};

// Never blocks whoever records. Safe to use from any thread, except as noted.
class AuditLog {
 public:
  // `-` is standard output. Losses are reported to `log`.
  [[nodiscard]] static Result<std::unique_ptr<AuditLog>> open(const std::string& path, Log& log);
  ~AuditLog();

  // The first may block, and gives no file for standard output.
  [[nodiscard]] static Result<Fd> open_file(const std::string& path);
  void switch_to(Fd file) { writer_.switch_to(std::move(file)); }

  void write(AuditLine& line) { writer_.write(line.finish()); }

  // These two are for one thread alone. The first says how many lines were lost since it was last called.
  [[nodiscard]] std::uint64_t count_losses();
  bool report_losses();  // False if there were none to report.

 private:
  explicit AuditLog(Log& log);

  Log& log_;
  LineWriter writer_;
  std::uint64_t counted_ = 0, reported_ = 0;
};

}  // namespace srt
