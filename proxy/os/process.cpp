#include "proxy/os/process.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

#include <ctime>
#include <filesystem>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace srt {
namespace {

// Numbered as in proc(5).
std::optional<double> stat_field(std::size_t number, double unit) {
  const auto text = read_file("/proc/self/stat", 4 * kib);
  if (!text) return std::nullopt;
  const auto after_name = split(std::string_view(*text).substr(text->rfind(')') + 2), ' ');
  const auto value = number - 3 < after_name.size() ? parse_unsigned(after_name[number - 3]) : std::nullopt;
  return value ? std::optional(static_cast<double>(*value) * unit) : std::nullopt;
}

}  // namespace

std::optional<double> virtual_bytes() { return stat_field(23, 1); }

std::optional<double> start_time() {
  const auto since_boot = stat_field(22, 1.0 / static_cast<double>(::sysconf(_SC_CLK_TCK)));
  timespec uptime{};  // uv_uptime() would open /proc/uptime, which our systemd unit hides.
  if (!since_boot || ::clock_gettime(CLOCK_BOOTTIME, &uptime) != 0) return std::nullopt;
  return static_cast<double>(std::time(nullptr) - uptime.tv_sec) + *since_boot;
}

std::optional<double> open_descriptors() {
  // Since Linux 6.2 the size is the count, which spares a long listing.
  if (struct stat info{}; ::stat("/proc/self/fd", &info) == 0 && info.st_size > 0) return info.st_size;
  std::error_code error;
  double count = -1;  // The listing has one of its own.
  for (std::filesystem::directory_iterator entry("/proc/self/fd", error); entry != end(entry); entry.increment(error))
    ++count;
  return error ? std::nullopt : std::optional(count);
}

void close_all_on_exec() {
  if (::close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) != 0) uv_disable_stdio_inheritance();
}

}  // namespace srt
