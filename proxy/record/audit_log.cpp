#include "proxy/record/audit_log.hpp"

#include <fcntl.h>

#include <array>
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

constexpr auto needs_escape = [] {
  std::array<std::uint8_t, 256> table{};
  for (std::size_t c = 0; c < table.size(); ++c) table[c] = c < ' ' || c > '~' || c == '"' || c == '\\' ? 1 : 0;
  return table;
}();

}  // namespace

AuditLine::AuditLine(std::string_view event, std::uint64_t connection) : AuditLine() {
  put(R"({"v":1,"time":")", time_now(), "\"").word("event", event).number("connection", connection);
}

AuditLine& AuditLine::text(std::string_view name, std::string_view value) {
  value = value.substr(0, max_text);
  unsigned escapes = 0;
  for (const unsigned char c : value) escapes |= needs_escape[c];
  return escapes == 0 ? word(name, value) : put(",\"", name, "\":", json::to_text(value));
}

AuditLine& AuditLine::texts(std::string_view name, std::span<const std::string> values) {
  return values.empty() ? *this : put(",\"", name, "\":", json::to_text(json::Array(values.begin(), values.end())));
}

AuditLine& AuditLine::number(std::string_view name, std::optional<std::uint64_t> value) {
  if (!value) return *this;
  std::array<char, 20> digits;
  return put(",\"", name,
             "\":", std::string_view(digits.data(), std::to_chars(digits.begin(), digits.end(), *value).ptr));
}

AuditLine& AuditLine::milliseconds(std::string_view name, std::uint64_t microseconds) {
  if (microseconds == 0) return *this;
  const auto digit = [&](unsigned place) { return static_cast<char>('0' + microseconds / place % 10); };
  const std::array fraction{'.', digit(100), digit(10), digit(1)};
  return number(name, microseconds / 1000).put(std::string_view(fraction.data(), fraction.size()));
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
