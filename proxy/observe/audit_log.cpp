#include "proxy/observe/audit_log.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "base/json.hpp"
#include "base/remedy.hpp"
#include "policy/timestamp.hpp"

namespace srt {
namespace {

constexpr int format_version = 1;
constexpr std::size_t max_unwritten = 8 * mib;
constexpr std::size_t max_text = 2 * kib;

}  // namespace

std::string to_json(const AuditRecord& record, std::chrono::system_clock::time_point time) {
  std::string line = fmt::format(R"({{"v":{},"time":"{}")", format_version, timestamp(time));
  const auto key = [&](std::string_view name) -> std::string& { return line.append(",\"").append(name).append("\":"); };
  const auto number = [&](std::string_view name, auto value) { key(name).append(std::to_string(value)); };
  const auto text = [&](std::string_view name, std::string_view value) {
    if (!value.empty()) json::append_string(key(name), value.substr(0, max_text));
  };
  text("event", record.event);
  number("connection", record.connection);
  text("workload", record.workload);
  text("listener", record.listener);
  if (record.client) text("client", record.client->text());
  text("commandId", record.command);
  if (record.user_id) number("userId", *record.user_id);
  text("protocol", record.protocol);
  text("host", record.host);
  if (record.port != 0) number("port", record.port);
  if (record.address) text("address", record.address->text());
  text("via", record.via);
  text("method", record.method);
  text("path", record.path);
  text("access", record.access);
  text("outcome", record.outcome);
  text("cause", record.cause);
  text("reason", record.reason);
  text("rule", record.rule);
  if (record.totals) {
    number("bytesToOrigin", record.totals->bytes_to_origin);
    number("bytesToClient", record.totals->bytes_to_client);
    number("durationMs", record.totals->duration.count());
  }
  line += '}';
  return line;
}

AuditLog::AuditLog(std::string path) : path_(std::move(path)), writer_(STDOUT_FILENO, max_unwritten) {}

Result<std::unique_ptr<AuditLog>> AuditLog::open(std::string path) {
  std::unique_ptr<AuditLog> log(new AuditLog(std::move(path)));
  if (auto opened = log->reopen(); !opened) return failure_of(opened);
  return log;
}

Result<> AuditLog::reopen() {
  if (path_ == "-") return {};
  Fd file(::open(path_.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0640));
  if (!file && errno == ENXIO) return fail("cannot open the audit log {}: nothing is reading from it", path_);
  if (!file) return with_remedy_for_creating(fail_errno("cannot open the audit log {}", path_), path_);
  writer_.switch_to(std::move(file));
  return {};
}

}  // namespace srt
