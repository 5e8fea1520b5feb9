#include "proxy/record/process_metrics.hpp"

#include <sys/resource.h>
#include <uv.h>

#include <climits>
#include <cstdlib>

#include "proxy/io/timer.hpp"
#include "proxy/os/process.hpp"

namespace srt {
namespace {

std::optional<double> processor_seconds() {
  uv_rusage_t usage{};
  if (uv_getrusage(&usage) != 0) return std::nullopt;
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

std::optional<double> descriptor_limit() {
  rlimit limit{};
  return ::getrlimit(RLIMIT_NOFILE, &limit) == 0 ? std::optional(static_cast<double>(limit.rlim_cur)) : std::nullopt;
}

std::optional<double> resident_bytes() {
  std::size_t bytes = 0;
  return uv_resident_set_memory(&bytes) == 0 ? std::optional(static_cast<double>(bytes)) : std::nullopt;
}

}  // namespace

std::vector<prometheus::MetricFamily> collect_process_metrics() {
  std::vector<prometheus::MetricFamily> families;
  const auto add = [&](const std::string& name, const std::string& help, std::optional<double> value) {
    if (!value) return;
    prometheus::ClientMetric metric;
    metric.counter.value = metric.gauge.value = *value;
    const auto type = name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    families.push_back({"process_" + name, help, type, {metric}});
  };
  add("cpu_seconds_total", "User and system CPU time.", processor_seconds());
  add("resident_memory_bytes", "Resident memory.", resident_bytes());
  add("virtual_memory_bytes", "Virtual memory.", virtual_bytes());
  add("open_fds", "Open file descriptors.", open_descriptors());
  add("max_fds", "The limit on open file descriptors.", descriptor_limit());
  static const auto started = start_time();  // The same in every scrape.
  add("start_time_seconds", "When the process started, in Unix time.", started);
  return families;
}

Task<> report_memory(Loop& loop, Log& log) {
  const char* setting = std::getenv("SRT_PROXY_REPORT_RSS_MS");
  const Duration period(
      std::min<std::uint64_t>(parse_unsigned(setting != nullptr ? setting : "").value_or(0), INT_MAX));
  if (period == 0ms) co_return;
  while (true) {
    co_await sleep_for(loop, period);
    log.say_verbatim(fmt::format("srt-proxy rss {:.0f}", resident_bytes().value_or(0)));
  }
}

}  // namespace srt
