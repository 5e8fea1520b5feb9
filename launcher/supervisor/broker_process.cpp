#include "launcher/supervisor/broker_process.hpp"

#include "launcher/linux/availability.hpp"
#include "launcher/linux/broker/broker.hpp"
#include "launcher/linux/report.hpp"
#include "launcher/supervisor/forgetting.hpp"

namespace srt::launcher {

bool BrokerProcess::is_needed(const Launch& launch) {
  if (launch.plan.files.is_brokered || !launch.wants_violations()) return launch.plan.files.is_brokered;
  const std::string obstacle = obstacle_to_listening();
  if (!obstacle.empty()) report_warning("refused writes will not be reported: " + obstacle);
  return obstacle.empty();
}

Result<> BrokerProcess::start(Launch& launch, Channel sandbox) {
  auto ends = Channel::pair();
  if (!ends) return failure_of(ends);
  auto child = Child::fork();
  if (!child) return fail_because("cannot start the broker", child.error());
  if (!*child) {
    if (launch.has_secrets) forget_secrets(launch);
    run_broker(launch.plan, std::move(sandbox), std::move(ends->second));
  }
  process_.emplace(std::move(**child));
  channel_ = std::move(ends->first);
  return {};
}

std::vector<Violation> BrokerProcess::take_violations() {
  constexpr std::size_t max_batch = 1024;  // The supervisor has signals to pass on.
  std::vector<Violation> violations;
  while (violations.size() < max_batch) {
    const auto message = channel_.receive(Channel::Wait::no);
    if (!message) break;
    if (message->type == Message::Type::failed) health_ = std::unexpected(message->failure());
    if (message->type != Message::Type::refused) continue;
    std::string_view rest = message->text;
    const std::string_view call = take_until(rest, '\0');
    const std::string_view path = take_until(rest, '\0');
    violations.push_back(Violation::of_write(call, std::string(path), std::string(rest)));
  }
  if (channel_ || !process_) return violations;
  if (process_->wait() != 0 && health_)
    health_ = during(Stage::other, fail("the sandbox was ended, since its broker died"));
  process_.reset();
  return violations;
}

}  // namespace srt::launcher
