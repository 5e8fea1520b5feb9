#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "policy/ip_address.hpp"
#include "proxy/io/stopwatch.hpp"
#include "proxy/record/log.hpp"

namespace srt {

// One line of the audit log, or some of its fields. What is empty is left out. srt-audit(5) is the format.
class AuditLine {
 public:
  AuditLine() {
    line_.resize_and_overwrite(1000, [](char* /*bytes*/, std::size_t size) { return size; });
  }
  AuditLine(std::string_view event, std::uint64_t connection);

  // Of a constant that needs no escape.
  AuditLine& word(std::string_view name, std::string_view value) {
    return value.empty() ? *this : put(",\"", name, "\":\"", value, "\"");
  }
  AuditLine& text(std::string_view name, std::string_view value);
  AuditLine& texts(std::string_view name, std::span<const std::string> values);
  AuditLine& endpoint(std::string_view name, const std::optional<Endpoint>& value) {
    return value ? word(name, value->text()) : *this;
  }
  AuditLine& number(std::string_view name, std::optional<std::uint64_t> value);
  AuditLine& milliseconds(std::string_view name, std::uint64_t microseconds);

  // Appends JSON as it is. std::string would make a call and a check for each part.
  AuditLine& put(const auto&... parts) {
    const std::size_t size = size_ + (std::string_view(parts).size() + ...);
    if (size > line_.size()) line_.resize(2 * size);
    char* end = line_.data() + std::exchange(size_, size);
    ((end = std::ranges::copy(std::string_view(parts), end).out), ...);
    return *this;
  }
  [[nodiscard]] std::string_view bytes() const { return {line_.data(), size_}; }

 private:
  std::string line_;
  std::size_t size_ = 0;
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

  void write(AuditLine& line) { writer_.write(line.put("}").bytes()); }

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
