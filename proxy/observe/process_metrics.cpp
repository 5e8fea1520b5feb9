#include "proxy/observe/process_metrics.hpp"

#include <dirent.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <ctime>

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

double seconds_on(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

std::optional<double> start_time() {
  const auto since_boot = stat_field(22, 1.0 / static_cast<double>(::sysconf(_SC_CLK_TCK)));
  if (!since_boot) return std::nullopt;
  // From a whole second, so that the figure is the same in every scrape.
  return static_cast<double>(static_cast<long>(seconds_on(CLOCK_REALTIME) - seconds_on(CLOCK_BOOTTIME))) + *since_boot;
}

std::optional<double> open_descriptors() {
  // Since Linux 6.2 the size is the count, which spares a long listing.
  if (struct stat info{}; ::stat("/proc/self/fd", &info) == 0 && info.st_size > 0) return info.st_size;
  DIR* directory = ::opendir("/proc/self/fd");
  if (directory == nullptr) return std::nullopt;
  double count = -3;  // `.`, `..` and the listing's own descriptor.
  while (::readdir(directory) != nullptr) ++count;
  ::closedir(directory);
  return count;
}

std::optional<double> descriptor_limit() {
  rlimit limit{};
  return ::getrlimit(RLIMIT_NOFILE, &limit) == 0 ? std::optional(static_cast<double>(limit.rlim_cur)) : std::nullopt;
}

}  // namespace

std::optional<double> resident_bytes() { return stat_field(24, static_cast<double>(::sysconf(_SC_PAGESIZE))); }

std::vector<prometheus::MetricFamily> collect_process_metrics() {
  std::vector<prometheus::MetricFamily> families;
  const auto add = [&](const std::string& name, const std::string& help, std::optional<double> value) {
    if (!value) return;
    prometheus::ClientMetric metric;
    metric.counter.value = metric.gauge.value = *value;
    const auto type = name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    families.push_back({"process_" + name, help, type, {metric}});
  };
  add("cpu_seconds_total", "User and system CPU time.", seconds_on(CLOCK_PROCESS_CPUTIME_ID));
  add("resident_memory_bytes", "Resident memory.", resident_bytes());
  add("virtual_memory_bytes", "Virtual memory.", stat_field(23, 1));
  add("open_fds", "Open file descriptors.", open_descriptors());
  add("max_fds", "The limit on open file descriptors.", descriptor_limit());
  add("start_time_seconds", "When the process started, in Unix time.", start_time());
  return families;
}

}  // namespace srt
