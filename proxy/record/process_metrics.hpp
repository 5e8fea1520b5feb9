#pragma once

#include <prometheus/metric_family.h>

#include <optional>
#include <vector>

#include "proxy/io/loop.hpp"
#include "proxy/record/log.hpp"

namespace srt {

// The standard `process_*` series, less any that /proc does not give.
[[nodiscard]] std::vector<prometheus::MetricFamily> collect_process_metrics();

// Writes the resident size to the log as often as SRT_PROXY_REPORT_RSS_MS says, if it is set.
Task<> report_memory(Loop& loop, Log& log);

}  // namespace srt
