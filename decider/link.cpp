#include "decider/link.hpp"

#include <limits>

#include "base/base64.hpp"
#include "decider/header_rules.hpp"

namespace srt::decider {
namespace {

constexpr std::chrono::seconds patience{5};
constexpr std::size_t max_reserved = 64 * mib;
constexpr std::size_t max_unsent = max_reserved / 3 * 4 + 32 * mib;

}  // namespace

Link::Link() : reader_(max_frame_size) {
  std::string hello;
  append_frame(hello, R"({"t":"hello","proto":1})");
  output_.push(hello);
}

Link::Id Link::ask(const Question& question, Time now) {
  const Id id = ++newest_;
  if (death_) return id;
  late_[id % remembered_ids] = Late::nothing;
  const auto body_size = question.body_size.value_or(std::numeric_limits<std::uint64_t>::max());
  open_.emplace(id, Open{.deadline = now + patience, .body_size = body_size});
  timers_.push_back({id, now + patience});

  send("req", id, question.members);
  return id;
}

void Link::show_body(Id id, std::string_view data, bool cut, Time now) {
  const auto found = open_.find(id);
  if (death_ || found == open_.end() || found->second.stage != Open::Stage::reading_body) return;
  Open& open = found->second;
  open.stage = Open::Stage::body_shown;
  open.deadline = now + patience;
  timers_.push_back({id, open.deadline});

  std::string members = R"("data":")";
  base64::append(members, data.substr(0, open.reserved));
  members += cut || data.size() > open.reserved ? R"(","cut":true)" : "\"";
  send("body", id, members);
}

void Link::give_up(Id id) {
  std::erase_if(events_, [id](const Event& event) {
    const auto* ruling = std::get_if<Ruling>(&event);
    return ruling != nullptr && ruling->id == id;
  });
  if (open_.contains(id)) abandon(id);
}

// Frames are judged on arrival, so one that the decider sent too early cannot pass for the answer to a later question.
void Link::receive(std::string_view bytes) {
  if (death_) return;
  reader_.feed(bytes);
  if (auto read = read_frames(); !read) death_ = std::move(read.error());
}

Result<std::optional<Link::Event>> Link::next_event(Time now) {
  if (!events_.empty()) {
    Result<std::optional<Event>> event(std::move(events_.front()));
    events_.pop_front();
    return event;
  }
  if (death_) return std::unexpected(*death_);
  if (timers_.empty() || timers_.front().deadline > now) return std::nullopt;
  const Id id = timers_.front().id;
  abandon(id);
  return Ruling{id, Unavailable{Unavailable::Why::timed_out}};
}

std::optional<Link::Time> Link::next_deadline() const {
  return timers_.empty() ? std::nullopt : std::optional(timers_.front().deadline);
}

std::string_view Link::output() const { return output_.bytes(); }

void Link::consume_output(std::size_t count) { output_.pop(count); }

Result<> Link::read_frames() {
  while (true) {
    auto frame = reader_.next();
    if (!frame) return failure_of(frame);
    if (!*frame) return {};
    if (std::exchange(greeted_, true)) {
      auto ruling = parse_verdict(**frame);
      if (!ruling) return failure_of(ruling);
      if (auto taken = take(std::move(*ruling)); !taken) return taken;
    } else {
      auto hello = parse_hello(**frame);
      if (!hello) return failure_of(hello);
      events_.emplace_back(std::move(*hello));
    }
  }
}

Result<> Link::take(Ruling ruling) {
  const auto found = open_.find(ruling.id);
  if (found == open_.end()) return drop_late(ruling);
  Open& open = found->second;

  if (const auto* need = std::get_if<NeedBody>(&ruling.verdict)) {
    if (open.stage != Open::Stage::asked) return fail("a second need_body for one request");
    open.stage = Open::Stage::reading_body;
    const auto size = static_cast<std::size_t>(std::min<std::uint64_t>(need->max, open.body_size));
    if (reserved_ + size > max_reserved) {
      abandon(ruling.id);
      ruling.verdict = Unavailable{Unavailable::Why::no_room_for_body};
    } else {
      open.reserved = size;
      reserved_ += size;
      drop_stale_timers();
    }
  } else if (open.stage == Open::Stage::reading_body && std::holds_alternative<Allow>(ruling.verdict)) {
    return fail("an allow before the body that need_body asked for");
  } else {
    close(ruling.id, Late::nothing);
  }
  events_.emplace_back(std::move(ruling));
  return {};
}

Result<> Link::drop_late(const Ruling& ruling) {
  if (ruling.id > newest_) return fail("a verdict for an id that was never issued");
  if (newest_ - ruling.id >= remembered_ids) return {};
  Late& late = late_[ruling.id % remembered_ids];
  if (late == Late::nothing) return fail("a verdict for a request that already has its last");
  const bool needs_body = std::holds_alternative<NeedBody>(ruling.verdict);
  if (needs_body && late == Late::last_verdict) return fail("a second need_body for one request");
  late = needs_body ? Late::last_verdict : Late::nothing;
  return {};
}

void Link::close(Id id, Late late) {
  reserved_ -= open_.extract(id).mapped().reserved;
  if (newest_ - id < remembered_ids) late_[id % remembered_ids] = late;
  drop_stale_timers();
}

void Link::abandon(Id id) {
  close(id, open_.at(id).stage == Open::Stage::asked ? Late::any_verdict : Late::last_verdict);
}

void Link::drop_stale_timers() {
  const auto is_running = [this](const Timer& timer) {
    const auto found = open_.find(timer.id);
    return found != open_.end() && found->second.stage != Open::Stage::reading_body &&
           found->second.deadline == timer.deadline;
  };
  while (!timers_.empty() && !is_running(timers_.front())) timers_.pop_front();
}

void Link::send(std::string_view type, Id id, std::string_view members) {
  const std::string start = R"({"t":")" + std::string(type) + R"(","id":)" + std::to_string(id) + ',';
  std::string frame;  // It is queued whole or not at all, even if memory runs out.
  frame.reserve(start.size() + members.size() + 5);
  append_big_endian(frame, static_cast<std::uint32_t>(start.size() + members.size() + 1));
  output_.push(frame.append(start).append(members).append("}"));
  if (output().size() > max_unsent) death_ = Error{"the decider has left over 117 MiB unread"};
}

}  // namespace srt::decider
