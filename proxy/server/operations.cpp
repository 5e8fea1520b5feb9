#include "proxy/server/operations.hpp"

#include <csignal>

#include "proxy/io/off_loop.hpp"
#include "proxy/os/process_one.hpp"

namespace srt {
namespace {

constexpr Duration time_to_load = 60s;
constexpr Duration time_to_take_over = 120s;

template <class T>
Task<T> once(Task<> event, T value) {
  co_await std::move(event);
  co_return value;
}

Result<> check_upgradable(const Options& options) {
  if (is_under_process_one()) return fail("in a container, replace the container");
  if (options.decider_fd || options.decider_in || options.ca_fd || options.lifeline_fd) {
    return fail("the descriptors of --decider-fd, --decider-in, --ca-fd and --lifeline-fd cannot be handed on");
  }
  return {};
}

}  // namespace

Operations::Operations(Parts parts, Reloader::Sources sources, std::set<std::string> files,
                       std::chrono::system_clock::time_point since)
    : parts_(parts),
      files_(std::move(files)),
      reloader_(loop_, parts.log, engine_, fleet_, deciders_, std::move(sources)) {
  files_.insert(parts_.options.upstream_cas.begin(), parts_.options.upstream_cas.end());
  watch_.watch(files_, since);
}

Task<Result<>> Operations::prepare() {
  co_await deciders_.start(engine_.configuration()->compiler().deciders());
  if (parts_.predecessor == nullptr) co_return Result<>();
  Result<> received = co_await parts_.predecessor->receive_workloads(fleet_);
  if (received) co_await deciders_.start(engine_.configuration()->compiler().deciders());
  co_return received;
}

void Operations::begin() {
  is_serving_ = true;
  for (auto& [listener, number] : parts_.listeners.for_administrators())
    admin_.add_listener(std::move(listener.socket), number);
  admin_.accept();
  jobs_.spawn(maintain());
  jobs_.spawn(reloader_.follow_key_files());
}

Task<> Operations::enforce(Change change) {
  if (!is_serving_) co_return;
  if (parts_.predecessor != nullptr) parts_.predecessor->tell(change);
  std::vector<std::shared_ptr<Decider>> named;
  if (change.after && change.after->workload->decider() != nullptr)
    named.push_back(change.after->workload->parts().decider);
  co_await engine_.follow(std::move(change));
  if (!named.empty()) co_await deciders_.start(std::move(named));
  if (parts_.predecessor != nullptr) co_await parts_.predecessor->caught_up();
}

// One thing at a time.
Task<> Operations::maintain() {
  while (!successor_) {
    try {
      const Wish wish = co_await next_wish();
      Result<> upgraded;
      if (wish == Wish::reload) co_await reload();
      if (wish == Wish::upgrade) upgraded = co_await upgrade();
      if (!upgraded) parts_.log.say("upgrade failed; this process goes on: {}", upgraded.error().message);
    } catch (const std::bad_alloc&) {
      parts_.log.say_verbatim("srt proxy: there is not enough memory to reload or upgrade");
    }
    if (successor_ || parts_.shutdown.begun()) continue;
    admin_.accept();
    engine_.gateway().accept();
  }
  parts_.shutdown.begin_after(retire());
  co_await race(loop_, obey_successor(), pass_on_hang_ups());
}

Task<Operations::Wish> Operations::next_wish() {
  Task<Wish> signal =
      race(loop_, once(parts_.hang_up.arrival(), Wish::reload), once(parts_.upgrade.arrival(), Wish::upgrade));
  if (!parts_.options.watch) return signal;
  return race(loop_, std::move(signal), once(watch_.change(), Wish::reload));
}

Task<bool> Operations::reload() {
  const auto is_main = [&] { return !parts_.shutdown.begun() && !successor_; };
  if (is_main()) systemd::notify_reloading();
  co_await reopen_audit_log();
  const auto began = std::chrono::system_clock::now();
  const auto tell_predecessor = [this] {
    if (parts_.predecessor != nullptr) parts_.predecessor->tell_of_reload();
  };
  const bool reloaded = co_await reloader_.reload(files_, tell_predecessor);
  files_.insert(parts_.options.upstream_cas.begin(), parts_.options.upstream_cas.end());
  if (!reloaded && parts_.options.watch) co_await reloader_.add_files_that_may_mend(files_);
  // A file that came just too late may bear an earlier time, so after a failure any that is new to us is worth a try.
  watch_.watch(files_, reloaded ? began : std::chrono::system_clock::time_point());
  if (is_main()) systemd::notify_ready();
  co_return reloaded;
}

// Our predecessor is told now, since it hears nothing of a reload that fails.
Task<> Operations::reopen_audit_log() {
  if (parts_.audit == nullptr) co_return;
  if (parts_.predecessor != nullptr) parts_.predecessor->tell_to_reopen_log();
  std::move_only_function<Result<Fd>()> open = [path = *parts_.options.audit_log] { return AuditLog::open_file(path); };
  Result<Fd> file = co_await off_loop(loop_, std::move(open));
  if (!file) co_return parts_.log.say("{}", file.error().message);
  parts_.audit->switch_to(std::move(*file));
}

Task<Result<>> Operations::upgrade() {
  const auto stopping = [](Shutdown& shutdown) -> Task<Result<>> {
    co_await shutdown.beginning();
    co_return fail("it is stopping");
  };
  Result<> outcome = check_upgradable(parts_.options);
  if (outcome) outcome = co_await race(loop_, stopping(parts_.shutdown), hand_over());
  engine_.metrics().add(outcome ? Metrics::Counter::upgrades_succeeded : Metrics::Counter::upgrades_failed);
  co_return outcome;
}

Task<Result<>> Operations::hand_over() {
  const auto within = [&](Duration time, Task<Result<>> step) {
    return race(loop_, std::move(step),
                after<Result<>>(loop_, time, fail("the new process took over {} s", time / 1s)));
  };
  auto successor = Successor::start(loop_, parts_.spawner, parts_.listeners, engine_.recorder().next_connection_id(),
                                    engine_.configuration()->compiler().unnamed_authority().get());
  if (!successor) co_return failure_of(successor);
  Result<> outcome = co_await within(time_to_load, (*successor)->await_loading());
  if (outcome) co_await admin_.pause();
  if (outcome)
    outcome = co_await within(time_to_take_over, (*successor)->send_workloads(fleet_.configuration()->directory()));
  if (outcome) co_await engine_.gateway().pause();
  if (outcome)
    outcome = co_await within(time_to_take_over, (*successor)->send_names(fleet_.configuration()->directory()));
  if (!outcome) co_return outcome;
  successor_ = std::move(*successor);
  systemd::notify_of_successor(successor_->pid());
  parts_.listeners.own_files(false);
  admin_.close_listeners();
  reloader_.expect_other_listeners();
  parts_.log.say("upgraded; process {} serves now, and this one finishes its connections", successor_->pid());
  co_return outcome;
}

// Our predecessor hears of changes through us, so we stay until it has gone.
Task<std::string> Operations::retire() {
  const auto finish = [](Engine& engine, Predecessor* predecessor) -> Task<> {
    co_await engine.retire();
    if (predecessor != nullptr) co_await predecessor->departure();
  };
  co_await race(loop_, finish(engine_, parts_.predecessor),
                sleep_for(loop_, engine_.configuration()->limits().upgrade));
  co_return "upgraded";
}

// One that came during the upgrade may be for a change that the successor has not read.
Task<> Operations::pass_on_hang_ups() {
  while (true) {
    co_await parts_.hang_up.arrival();
    ::kill(successor_->pid(), SIGHUP);
  }
}

// The file may have changed since we read it, so the first thing is to reload. What we cannot follow, we must cut.
Task<> Operations::obey_successor() {
  using Order = Successor::Order;
  const auto now = [](std::string why) -> Task<std::string> { co_return why; };
  bool follows = false;
  try {
    for (follows = co_await reload(); follows;) {
      const Order order = co_await successor_->obey(fleet_, parts_.log);
      if (order == Order::stop) parts_.shutdown.begin_after(now("its successor is stopping"));
      if (order == Order::none_to_come) break;
      if (order == Order::reload) follows = co_await reload();
      if (order == Order::reopen_log) co_await reopen_audit_log();
      if (order != Order::stop && follows) successor_->confirm();
    }
  } catch (const std::bad_alloc&) {
    follows = false;
  }
  parts_.shutdown.begin_after(now(follows ? "its successor has gone" : "it cannot follow the new settings"));
  co_await engine_.cut_all(Cause::shutdown);
  if (parts_.predecessor != nullptr) parts_.predecessor->drop();
}

Task<> Operations::stop() {
  admin_.close_listeners();
  if (parts_.predecessor != nullptr) parts_.predecessor->tell_to_stop();
  const Duration patience = engine_.configuration()->limits().drain;
  const Duration began = loop_.now();
  co_await engine_.drain();
  if (parts_.predecessor != nullptr)
    co_await race(loop_, parts_.predecessor->departure(), sleep_for(loop_, began + patience + 1s - loop_.now()));
}

}  // namespace srt
