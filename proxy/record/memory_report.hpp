#pragma once

#include "proxy/io/loop.hpp"
#include "proxy/record/log.hpp"

namespace srt {

// Writes the resident size to the log as often as SRT_PROXY_REPORT_RSS_MS says, if it is set.
Task<> report_memory(Loop& loop, Log& log);

}  // namespace srt
