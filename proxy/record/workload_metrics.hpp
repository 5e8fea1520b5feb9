#pragma once

#include <map>

#include "proxy/record/tallies.hpp"
#include "proxy/tenancy/workload.hpp"

namespace srt {

// The last three meet no gate.
enum class Protocol : std::uint8_t { http, connect, socks, transparent, local_port, published_port, hand_over };

[[nodiscard]] std::string_view name_of(Protocol protocol);

// The counters of one MetricGroup. Safe to use from any thread.
class WorkloadMetrics {
 public:
  explicit WorkloadMetrics(std::size_t workers) : busy_(workers) {}

  void count_admission(Protocol protocol, bool only_reported) {
    busy_.add(place_of_admissions(row_of(protocol), only_reported), 1);
  }
  void count_refusal(Protocol protocol, Cause cause) { add(refusals_[row_of(protocol)][std::to_underlying(cause)], 1); }
  void count_bytes(Direction direction, std::size_t bytes) { busy_.add(std::to_underlying(direction), bytes); }
  void count_throttling(Duration wait) { add(throttled_ms_, wait.count()); }

 private:
  friend class WorkloadSeries;

  using Count = std::atomic<std::uint64_t>;
  static constexpr std::size_t protocols = std::to_underlying(Protocol::transparent) + 1;

  static void add(Count& count, std::uint64_t amount) { count.fetch_add(amount, std::memory_order_relaxed); }
  static std::size_t place_of_admissions(std::size_t row, bool only_reported) {
    return 2 + 2 * row + (only_reported ? 1 : 0);
  }
  static std::size_t row_of(Protocol protocol) {
    return std::min<std::size_t>(std::to_underlying(protocol), protocols - 1);
  }

  Tallies<2 + 2 * protocols> busy_;  // The bytes each way, and then the admissions.
  Count throttled_ms_ = 0;
  std::array<std::array<Count, cause_count>, protocols> refusals_{};
};

// The series that have the label `workload`. Each appears on first use, and goes with its group. A library's would have
// to be made in advance or looked up for each request. Safe to use from any thread.
class WorkloadSeries {
 public:
  explicit WorkloadSeries(std::size_t workers) : workers_(workers), unmatched_(workers) {}

  [[nodiscard]] WorkloadMetrics& of(const Workload* workload) {
    if (workload == nullptr) return unmatched_;
    WorkloadMetrics* series = workload->group().series.load(std::memory_order_acquire);
    return series != nullptr ? *series : begin(workload->parts().group);
  }

  // `expiries` has those of authorities that are shown even before they are used.
  [[nodiscard]] std::string render(std::map<std::string, std::time_t> expiries);

 private:
  struct Families;

  WorkloadMetrics& begin(const std::shared_ptr<MetricGroup>& group);
  static void render_counters(const WorkloadMetrics& series, std::string_view label, Families& families);

  const std::size_t workers_;
  WorkloadMetrics unmatched_;
  std::mutex mutex_;
  std::vector<std::weak_ptr<MetricGroup>> groups_;
};

}  // namespace srt
