#include "launcher/supervisor/violation_report.hpp"

#include <fcntl.h>

#include "base/remedy.hpp"
#include "launcher/linux/host_files.hpp"
#include "launcher/rules/path.hpp"

namespace srt::launcher {
namespace {

// An earlier command may have left it there, to have words of its choosing added to a file that it cannot write.
bool passes_untrusted_link(const std::string& path, const Plan& plan) {
  const bool is_confined = plan.files.rules.access("/") != Access::writable;
  return is_confined &&
         plan.files.rules.has_link_in_writable_tree(resolve(HostFiles(), seen_from(plan.directory, path)));
}

}  // namespace

Result<Fd> open_violations_file(const Launch& launch) {
  const std::string path = launch.reporting.file.value_or("-");
  if (path == "-") return Fd();
  if (passes_untrusted_link(path, launch.plan)) {
    return fail("--violations: {} passes through a link in a writable tree; name the file itself", path);
  }
  Fd file(open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOCTTY | O_CLOEXEC, 0600));
  if (!file) return with_remedy_for_creating(fail_errno("--violations: cannot open {}", path), path);
  return file;
}

ViolationReport::ViolationReport(const Launch& launch, Fd file, ReportWriter& errors, Console& console)
    : launch_(launch),
      command_(Attribution::of(launch.command_line(), launch.reporting.command_id, launch.reporting.command_text)),
      file_(std::move(file)),
      to_file_(file_.get()),
      errors_(errors),
      console_(console) {}

void ViolationReport::add(Violation violation) {
  if (is_ignored(violation, command_, launch_.ignore_violations)) return;
  console_.tell_of(violation);
  if (!launch_.reporting.wanted()) return;
  ViolationRecord record{std::move(violation), command_, std::chrono::system_clock::now()};
  if (launch_.reporting.file && !(file_ ? to_file_ : errors_).offer(record.json_line())) ++lost_;
  if (launch_.reporting.annotate) remember(record.violation.line());
}

void ViolationReport::remember(std::string line) {
  constexpr std::size_t max_lines = 100;
  auto known = std::ranges::find_if(latest_, [&](const auto& each) { return each.first == line; });
  if (known != latest_.end()) {
    ++known->second;
    return;
  }
  if (latest_.size() == max_lines) latest_.erase(latest_.begin());
  latest_.emplace_back(std::move(line), 1);
}

void ViolationReport::finish(int signals, bool hurried) {
  if (auto written = to_file_.finish(signals, hurried); !written) {
    errors_.add(fmt::format("srt-launch: --violations: the file is incomplete: {}\n", written.error().message));
  }
  if (lost_ > 0 && launch_.reporting.wanted()) {
    errors_.add(fmt::format("srt-launch: {} violations were lost: they came faster than they were read\n", lost_));
  }
  std::vector<std::string> lines;
  lines.reserve(latest_.size());
  for (const auto& [line, times] : latest_)
    lines.push_back(times > 1 ? fmt::format("{} ({} times)", line, times) : line);
  errors_.add(annotation_of(lines));
}

}  // namespace srt::launcher
