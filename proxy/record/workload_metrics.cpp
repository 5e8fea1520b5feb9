#include "proxy/record/workload_metrics.hpp"

#include <set>

#include "base/format.hpp"

namespace srt {

struct WorkloadSeries::Families {
  struct Family {
    Family(std::string_view short_name, std::string_view help) : name(fmt::format("srt_proxy_{}", short_name)) {
      text =
          fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, name.ends_with("_total") ? "counter" : "gauge");
    }

    // A workload's name needs no escape.
    void add(std::string_view labels, std::string_view workload, auto value) {
      text += fmt::format("{}{{{}workload=\"{}\"}} {}\n", name, labels, workload, value);
    }

    std::string name, text;
  };

  Family decisions{"decisions_total", "Requests and tunnels judged."};
  Family failures{"upstream_failures_total", "Admitted requests and tunnels that failed."};
  Family bytes{"bytes_total", "Bytes of tunnels and of bodies relayed."};
  Family throttled{"throttled_seconds_total", "Time that traffic waited for bandwidth."};
  Family open{"workload_connections_open", "A workload's connections now."};
  Family limit{"workload_connections_limit", "The most that it may have."};
  Family expiry{"ca_expiry_timestamp_seconds", "When a workload's CA expires."};
};

std::string_view name_of(Protocol protocol) {
  constexpr std::array names{"http", "connect", "socks", "transparent", "local_port", "published_port", "hand_over"};
  return names[std::to_underlying(protocol)];
}

WorkloadMetrics& WorkloadSeries::begin(const std::shared_ptr<MetricGroup>& group) {
  const std::lock_guard lock(mutex_);
  if (group->series_owner) return *group->series_owner;
  auto series = std::make_shared<WorkloadMetrics>(workers_);
  if (groups_.size() == groups_.capacity()) {
    std::erase_if(groups_, [](const auto& each) { return each.expired(); });
    groups_.reserve(2 * groups_.size());
  }
  groups_.push_back(group);
  group->series_owner = std::move(series);
  group->series = group->series_owner.get();
  return *group->series_owner;
}

void WorkloadSeries::render_counters(const WorkloadMetrics& series, std::string_view label, Families& families) {
  std::map<std::string, std::uint64_t> decisions;  // By their other labels, which several causes may share.
  std::map<std::string_view, std::uint64_t> failures;
  for (std::size_t row = 0; row < WorkloadMetrics::protocols; ++row) {
    const auto decided = [&](std::string_view outcome, std::string_view reason, std::uint64_t count) {
      if (count > 0)
        decisions[fmt::format(R"(outcome="{}",protocol="{}",reason="{}",)", outcome,
                              name_of(static_cast<Protocol>(row)), reason)] += count;
    };
    decided("allow", "allow_list", series.busy_[WorkloadMetrics::place_of_admissions(row, false)]);
    decided("report", "not_listed", series.busy_[WorkloadMetrics::place_of_admissions(row, true)]);
    for (std::size_t cause = 0; cause < cause_count; ++cause) {
      const std::uint64_t count = series.refusals_[row][cause];
      if (count == 0) continue;
      const CauseInfo& info = info_of(static_cast<Cause>(cause));
      if (info.ending == Ending::denied || info.ending == Ending::cancelled) decided("deny", info.label, count);
      if (info.ending == Ending::failed && info.side == CauseInfo::Side::upstream) failures[info.label] += count;
    }
  }
  for (const auto& [labels, count] : decisions) families.decisions.add(labels, label, count);
  for (const auto& [stage, count] : failures) families.failures.add(fmt::format(R"(stage="{}",)", stage), label, count);
  if (label.empty()) return;
  families.bytes.add(R"(direction="to_origin",)", label, series.busy_[0]);
  families.bytes.add(R"(direction="to_client",)", label, series.busy_[1]);
  if (const std::uint64_t ms = series.throttled_ms_; ms > 0)
    families.throttled.add("", label, static_cast<double>(ms) / 1000);
}

std::string WorkloadSeries::render(std::map<std::string, std::time_t> expiries) {
  std::unique_lock lock(mutex_);
  const std::vector<std::weak_ptr<MetricGroup>> groups = groups_;
  lock.unlock();
  Families families;
  render_counters(unmatched_, "", families);
  std::set<std::string> labels;  // One may go while we read, and come again.
  for (const auto& each : groups) {
    const std::shared_ptr<MetricGroup> group = each.lock();
    if (!group || !labels.insert(group->label).second) continue;
    render_counters(*group->series, group->label, families);
    families.open.add("", group->label, group->connections.used());
    families.limit.add("", group->label, group->connection_limit.load());
    if (const std::time_t expiry = group->ca_expiry; expiry != 0) {
      std::time_t& soonest = expiries.try_emplace(group->label, expiry).first->second;
      soonest = std::min(soonest, expiry);
    }
  }
  for (const auto& [label, expiry] : expiries) families.expiry.add("", label, expiry);
  return std::move(families.decisions.text) + families.failures.text + families.bytes.text + families.throttled.text +
         families.open.text + families.limit.text + families.expiry.text;
}

}  // namespace srt
