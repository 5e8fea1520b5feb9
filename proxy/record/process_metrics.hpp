#pragma once

#include <prometheus/metric_family.h>

#include <optional>
#include <vector>

namespace srt {

// The standard `process_*` series, less any that /proc does not give.
[[nodiscard]] std::vector<prometheus::MetricFamily> collect_process_metrics();

[[nodiscard]] std::optional<double> resident_bytes();

}  // namespace srt
