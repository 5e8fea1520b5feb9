#include "proxy/record/memory_report.hpp"

#include <climits>
#include <cstdlib>

#include "proxy/io/timer.hpp"
#include "proxy/record/process_metrics.hpp"

namespace srt {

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
