#include "proxy/admin/fleet.hpp"

#include "proxy/io/off_loop.hpp"

namespace srt {
namespace {

constexpr std::size_t max_quick_body = 4 * kib;
constexpr Duration patience_with_a_change = 30s;

std::unexpected<Rejection> belongs_to_the_file() {
  return reject(409, "that workload is in the settings file, and changes only with it");
}

}  // namespace

Task<OrRejection<Fleet::Added>> Fleet::put(std::string name, std::string body, std::optional<WallTime> expiry) {
  // Another change or a reload may overtake this one while it is compiled.
  for (Timer deadline(loop_, patience_with_a_change); !deadline.expired();) {
    if (removed_in_reload_) {
      co_await any_of(reloaded_, deadline);
      continue;
    }
    const std::shared_ptr<const Configuration> basis = configuration_;
    Added added{{basis->directory().find(name)}};
    const Directory::Entry& before = added.change.before;
    if (before && !before->is_from_api()) co_return belongs_to_the_file();
    auto too_late =
        after<Compiled>(loop_, patience_with_a_change, fail("a file that the workload names does not answer"));
    Compiled entry = co_await race(loop_, compile(name, body, before, added, expiry), std::move(too_late));
    if (!entry) co_return reject(400, std::move(entry.error().message));
    if (removed_in_reload_ || basis != configuration_ || basis->directory().find(name) != before) continue;
    if (auto room = check_room_for(**entry, !before); !room) co_return failure_of(room);

    added.change.after = std::move(*entry);
    note(added.change);
    basis->directory().put(added.change.after);
    basis->show_in_metrics(*added.change.after->workload);
    co_await enforce_(added.change);
    co_return added;
  }
  co_return reject(503, "a reload is taking too long; try again");
}

Task<Fleet::Compiled> Fleet::compile(const std::string& name, const std::string& body, Directory::Entry before,
                                     Added& added, std::optional<WallTime> expiry) {
  const auto warnings = std::make_shared<std::vector<std::string>>();
  std::optional<Result<AddedWorkload>> read;
  if (body.size() <= max_quick_body) read = configuration_->read_added(name, body, *warnings);
  const bool is_quick = read && (!*read || configuration_->compiler().is_quick((*read)->settings));
  std::move_only_function<Compiled()> work = [=, configuration = configuration_,
                                              read = std::move(read)]() mutable -> Compiled {
    if (!read) read = configuration->read_added(name, body, *warnings);
    if (!*read) return failure_of(*read);
    const auto time_to_live = (*read)->settings.time_to_live;
    Compiled entry = configuration->compile(std::move(**read), before.get(), *warnings);
    if (entry && time_to_live) (*entry)->expiry = expiry.value_or(wall_time() + *time_to_live);
    return entry;
  };
  Compiled entry = is_quick ? work() : Compiled();
  if (!is_quick) entry = co_await off_loop(loop_, std::move(work));
  added.warnings = std::move(*warnings);
  co_return entry;
}

OrRejection<> Fleet::check_room_for(const WorkloadEntry& entry, bool is_new) const {
  const Directory& directory = configuration_->directory();
  if (is_new && directory.size(/*from_api=*/true) >= max_workloads)
    return reject(429, fmt::format("there are {} workloads already", max_workloads));
  if (const auto rival = directory.rival_of(entry))
    return reject(409,
                  fmt::format("the workload: match: takes the same clients as {} does; delete that first", *rival));
  return {};
}

Task<OrRejection<>> Fleet::remove(std::string name) {
  const Change change{configuration_->directory().find(name)};
  if (!change.before) co_return reject(404, "there is no such workload");
  if (!change.before->is_from_api()) co_return belongs_to_the_file();
  if (removed_in_reload_) removed_in_reload_->push_back(name);
  note(change);
  configuration_->directory().remove(name);
  co_await enforce_(change);
  co_return OrRejection<>();
}

void Fleet::note(const Change& change) {
  const auto expiry_of = [](const Directory::Entry& entry) { return entry ? entry->expiry : std::nullopt; };
  if (expiry_of(change.before) == expiry_of(change.after)) return;
  if (expiry_of(change.after)) {
    const auto added = expiries_.emplace(*change.after->expiry, change.after->name).first;
    if (added == expiries_.begin()) expiry_added_.notify();
  }
  if (expiry_of(change.before)) expiries_.erase({*change.before->expiry, change.before->name});
}

void Fleet::Reload::finish(std::shared_ptr<const Configuration> copy) {
  if (!fleet_.removed_in_reload_) return;
  for (const std::string& name : *fleet_.removed_in_reload_) copy->directory().remove(name);
  fleet_.configuration_ = std::move(copy);
  fleet_.removed_in_reload_.reset();
  fleet_.reloaded_.notify();
}

// No removal waits for another, so a slow one delays none. A few at a time leave room for traffic.
Task<> Fleet::expire() {
  constexpr int at_a_time = 32;
  const auto forget = [](Task<OrRejection<>> removal) -> Task<> { std::ignore = co_await std::move(removal); };
  JobSet removals(loop_);
  for (Timer alarm(loop_); true;) {
    for (int removed = 0; removed < at_a_time && !expiries_.empty() && expiries_.begin()->first <= wall_time();
         ++removed) {
      unless_out_of_memory([&] { removals.spawn(forget(remove(expiries_.begin()->second))); });
    }
    if (!expiries_.empty()) alarm.start(std::clamp<Duration>(expiries_.begin()->first - wall_time(), 1ms, 1s));
    co_await any_of(alarm, expiry_added_);
  }
}

}  // namespace srt
