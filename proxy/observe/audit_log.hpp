#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "policy/ip_address.hpp"
#include "proxy/observe/line_writer.hpp"

namespace srt {

// One line of the audit log. What is empty is left out. srt-audit(5) is the format.
struct AuditRecord {
  struct Totals {
    std::uint64_t bytes_to_origin;
    std::uint64_t bytes_to_client;
    std::chrono::milliseconds duration;
  };

  std::string_view event;
  std::uint64_t connection = 0;
  std::string_view workload;
  std::string_view listener;
  std::optional<Endpoint> client;
  std::string_view command;
  std::optional<std::uint32_t> user_id;
  std::string_view protocol;
  std::string_view host;
  std::uint16_t port = 0;
  std::optional<Endpoint> address;
  std::string_view via;
  std::string_view method;
  std::string_view path;
  std::string_view access;  // Of a request: read or write.
  std::string_view outcome;
  std::string_view cause;
  std::string_view reason;
  std::string_view rule;
  std::optional<Totals> totals;
};

[[nodiscard]] std::string to_json(const AuditRecord& record, std::chrono::system_clock::time_point time);

// Never blocks whoever records. Safe to use from any thread.
class AuditLog {
 public:
  // `-` is standard output.
  [[nodiscard]] static Result<std::unique_ptr<AuditLog>> open(std::string path);

  // If this fails, lines go on to the file that was open.
  [[nodiscard]] Result<> reopen();

  void write(const AuditRecord& record) { writer_.write(to_json(record, std::chrono::system_clock::now())); }
  [[nodiscard]] std::uint64_t lost() const { return writer_.lost(); }

 private:
  explicit AuditLog(std::string path);

  std::string path_;
  LineWriter writer_;
};

}  // namespace srt
