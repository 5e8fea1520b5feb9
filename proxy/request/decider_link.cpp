#include "proxy/request/decider_link.hpp"

#include <unistd.h>

namespace srt {
namespace {

constexpr decider::Unavailable link_dead{decider::Unavailable::Why::link_dead};

// With one worker there is one loop, and no hand-off.
void run_on(Loop& target, const Loop& current, std::move_only_function<void()> function) {
  if (&target == &current) return function();
  target.post(std::move(function));
}

Metrics::Counter counter_for(const decider::Verdict& verdict) {
  using enum Metrics::Counter;
  if (std::holds_alternative<decider::Allow>(verdict)) return decider_allows;
  if (std::holds_alternative<decider::Deny>(verdict)) return decider_denies;
  const auto* unavailable = std::get_if<decider::Unavailable>(&verdict);
  const bool timed_out = unavailable != nullptr && unavailable->why == decider::Unavailable::Why::timed_out;
  return timed_out ? decider_timeouts : decider_body_requests;
}

}  // namespace

DeciderLink::DeciderLink(Loop& loop, Metrics& metrics, Fd input, Fd output)
    : loop_(loop),
      metrics_(metrics),
      input_(loop, std::move(input)),
      output_(loop, std::move(output)),
      runner_(loop, run()) {}

std::shared_ptr<DeciderLink> DeciderLink::open(Loop& loop, Metrics& metrics, Fd input, Fd output) {
  const auto destroy = [&loop](DeciderLink* link) {
    unless_out_of_memory([&] { loop.post([owned = std::unique_ptr<DeciderLink>(link)] {}); });
  };
  return {new DeciderLink(loop, metrics, std::move(input), std::move(output)), destroy};
}

void DeciderLink::hang_up() {
  close("it is no longer needed");
  std::ignore = input_.release();
  std::ignore = output_.release();
}

Task<Result<decider::Hello>> DeciderLink::hello() {
  while (!hello_ && !closed_) co_await next(state_changed_);
  if (!hello_) co_return fail("no hello from the decider: {}; check that it runs, and see srt-decider(7)", why_closed_);
  co_return std::move(*hello_);
}

Task<std::string> DeciderLink::death() {
  while (!closed_) co_await next(state_changed_);
  co_return why_closed_;
}

void DeciderLink::close(std::string why) {
  if (closed_.exchange(true)) return;
  why_closed_ = std::move(why);
  for (auto& [id, asked] : std::exchange(undecided_, {})) tell(std::move(asked), link_dead);
  state_changed_.notify();
}

// It runs after the workers that woke it, so the questions of one turn of the loop leave in one write.
Task<> DeciderLink::run() {
  Timer deadline(loop_);
  while (!closed_) {
    try {
      Result<> alive = receive();
      if (alive) alive = deliver_events();
      if (alive) alive = send();
      if (!alive) close(alive.error().message);
      if (const auto due = protocol_.next_deadline()) deadline.start(std::max(*due - loop_.now(), 1ms));
    } catch (const std::bad_alloc&) {
      deadline.start(1ms);  // A question or a verdict may be lost, and its request is then refused.
    }
    co_await any_of(input_.changed(), output_.changed(), more_to_send_, deadline);
  }
}

Result<> DeciderLink::receive() {
  while (input_.take_read_turn()) {
    const std::span<char> buffer = loop_.scratch();
    const auto count = ::read(input_.fd(), buffer.data(), buffer.size());
    if (count < 0 && errno == EAGAIN && !input_.hung_up()) {
      input_.read_blocked();
      break;
    }
    if (count < 0) return fail_errno("cannot read from the decider");
    if (count == 0) return fail("the decider closed the link");
    if (std::cmp_less(count, buffer.size())) input_.read_was_short();
    protocol_.receive(std::string_view(buffer.data(), count));
    if (auto delivered = deliver_events(); !delivered) return delivered;
  }
  return {};
}

Result<> DeciderLink::deliver_events() {
  while (true) {
    auto event = protocol_.next_event(loop_.now());
    if (!event) return failure_of(event);
    if (!*event) return {};
    if (auto* ruling = std::get_if<decider::Ruling>(&**event)) {
      rule(std::move(*ruling));
    } else {
      hello_ = std::get<decider::Hello>(std::move(**event));
      state_changed_.notify();
    }
  }
}

Result<> DeciderLink::send() {
  while (!protocol_.output().empty() && output_.writable()) {
    const auto count = ::write(output_.fd(), protocol_.output().data(), protocol_.output().size());
    if (count >= 0) {
      protocol_.consume_output(count);
    } else if (errno == EAGAIN) {
      output_.write_blocked();
    } else {
      return fail_errno("cannot write to the decider");
    }
  }
  if (output_.hung_up() && !input_.readable()) return fail("the decider closed the link");
  return {};
}

void DeciderLink::rule(decider::Ruling ruling) {
  const auto found = undecided_.find(ruling.id);
  if (found == undecided_.end()) return;
  std::shared_ptr<Case> asked = found->second;
  if (!std::holds_alternative<decider::NeedBody>(ruling.verdict)) undecided_.erase(found);

  const Metrics::Counter counter = counter_for(ruling.verdict);
  metrics_.add(counter);
  if (counter != Metrics::Counter::decider_timeouts)
    metrics_.observe(Metrics::Histogram::decider, asked->since_asked.elapsed());
  tell(std::move(asked), std::move(ruling.verdict));
}

void DeciderLink::tell(std::shared_ptr<Case> asked, decider::Verdict verdict) {
  Loop& worker = asked->worker;
  run_on(worker, loop_, [asked = std::move(asked), verdict = std::move(verdict)]() mutable {
    asked->verdicts.push_back(std::move(verdict));
    asked->verdict_arrived.notify();
  });
}

void DeciderLink::ask(const std::shared_ptr<Case>& asked, const decider::Question& question) {
  if (closed_) return tell(asked, link_dead);
  asked->id = protocol_.ask(question, loop_.now());
  undecided_.emplace(asked->id, asked);
  more_to_send_.notify();
}

void DeciderLink::show_body(Case& asked, std::string_view data, bool cut) {
  if (closed_) return;
  asked.since_asked = {};
  protocol_.show_body(asked.id, data, cut, loop_.now());
  more_to_send_.notify();
}

void DeciderLink::give_up(const Case& asked) {
  if (undecided_.erase(asked.id) > 0) protocol_.give_up(asked.id);
}

Consultation::Consultation(DeciderLink& link, Loop& worker, decider::Question question)
    : link_(link), case_(std::make_shared<DeciderLink::Case>(worker)) {
  // A main loop that is stopping may not look at its post again.
  if (link.closed_) {
    case_->verdicts.emplace_back(link_dead);
    return;
  }
  tell_link([&link, asked = case_, question = std::move(question)] { link.ask(asked, question); });
}

Consultation::~Consultation() {
  unless_out_of_memory([&] {
    if (!decided_) tell_link([&link = link_, asked = case_] { link.give_up(*asked); });
  });
}

Task<std::optional<decider::Verdict>> Consultation::next_verdict(http::Channel& client) {
  // The link has a shorter deadline. This is for a message that was lost for lack of memory.
  for (Timer lost(case_->worker, 30s); !has_verdict();) {
    if (lost.expired()) co_return link_dead;
    if (!client.can_send()) co_return std::nullopt;
    co_await any_of(verdict_arrived(), client.changed(), lost);
  }
  decider::Verdict verdict = std::move(case_->verdicts.front());
  case_->verdicts.erase(case_->verdicts.begin());
  decided_ = !std::holds_alternative<decider::NeedBody>(verdict);
  co_return verdict;
}

void Consultation::show_body(std::string data, bool cut) {
  tell_link([&link = link_, asked = case_, data = std::move(data), cut] { link.show_body(*asked, data, cut); });
}

void Consultation::tell_link(std::move_only_function<void()> function) {
  run_on(link_.loop_, case_->worker, std::move(function));
}

}  // namespace srt
