#include "proxy/record/audit_log.hpp"

#include <fcntl.h>

#include <charconv>

#include "base/json.hpp"
#include "base/remedy.hpp"
#include "policy/timestamp.hpp"

namespace srt {
namespace {

constexpr std::size_t max_unwritten = 8 * mib;
constexpr std::size_t max_text = 2 * kib;

// Many lines share a millisecond.
const std::string& time_now() {
  thread_local std::chrono::sys_time<std::chrono::milliseconds> time;
  thread_local std::string text;
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  if (std::exchange(time, now) != now) text = timestamp(now);
  return text;
}

void append_number(std::string& out, std::uint64_t value) {
  std::array<char, 20> digits;
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

}  // namespace

AuditLine::AuditLine(std::string_view event, std::uint64_t connection) {
  line_.reserve(640);
  line_.append(R"({"v":1,"time":")").append(time_now()).push_back('"');
  text("event", event).number("connection", connection);
}

AuditLine& AuditLine::text(std::string_view name, std::string_view value) {
  if (!value.empty()) json::append_string(key(name), value.substr(0, max_text));
  return *this;
}

AuditLine& AuditLine::texts(std::string_view name, std::span<const std::string> values) {
  if (!values.empty()) key(name) += json::to_text(json::Array(values.begin(), values.end()));
  return *this;
}

AuditLine& AuditLine::endpoint(std::string_view name, const std::optional<Endpoint>& value) {
  return value ? text(name, value->text()) : *this;
}

AuditLine& AuditLine::number(std::string_view name, std::optional<std::uint64_t> value) {
  if (value) append_number(key(name), *value);
  return *this;
}

AuditLine& AuditLine::milliseconds(std::string_view name, std::uint64_t microseconds) {
  if (microseconds == 0) return *this;
  append_number(key(name), microseconds / 1000);
  append_number(line_, 1000 + microseconds % 1000);
  line_[line_.size() - 4] = '.';  // In place of that thousand, which kept the zeros.
  return *this;
}

AuditLog::AuditLog(Log& log) : log_(log), writer_(STDOUT_FILENO, max_unwritten) {}

AuditLog::~AuditLog() {
  writer_.close();
  report_losses();
}

Result<std::unique_ptr<AuditLog>> AuditLog::open(const std::string& path, Log& log) {
  auto file = open_file(path);
  if (!file) return failure_of(file);
  std::unique_ptr<AuditLog> audit(new AuditLog(log));
  audit->switch_to(std::move(*file));
  if (const auto started = audit->writer_.start(); !started) return fail("the audit log: {}", started.error().message);
  return audit;
}

Result<Fd> AuditLog::open_file(const std::string& path) {
  if (path == "-") return Fd();
  Fd file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0640));
  if (!file && errno == ENXIO) return fail("cannot open the audit log {}: nothing is reading from it", path);
  if (!file) return with_remedy_for_creating(fail_errno("cannot open the audit log {}", path), path);
  return file;
}

std::uint64_t AuditLog::count_losses() {
  const std::uint64_t lost = writer_.losses().lines;
  return lost - std::exchange(counted_, lost);
}

bool AuditLog::report_losses() {
  const auto [lost, error] = writer_.losses();
  if (lost == reported_) return false;
  const bool is_behind = error == EAGAIN || error == ENOBUFS;
  log_.say("warning: the audit log has lost {} line(s): {}", lost - std::exchange(reported_, lost),
           is_behind ? "its reader is too slow" : errno_text(error));
  return true;
}

}  // namespace srt
