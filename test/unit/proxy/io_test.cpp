#include <doctest/doctest.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <random>

#include "proxy/io/timer.hpp"

using namespace srt;

namespace {

Task<int> holding(Loop& loop, Duration delay, [[maybe_unused]] std::shared_ptr<int> held, int value) {
  co_await sleep_for(loop, delay);
  co_return value;
}

Task<> count_after(Event& event, int& count) {
  co_await next(event);
  ++count;
}

Task<> notify_soon(Loop& loop, Event& event) {
  co_await sleep_for(loop, 1ms);
  event.notify();
}

Task<int> one() { co_return 1; }

Task<int> count_to(int limit) {
  int sum = 0;
  while (sum < limit) sum += co_await one();
  co_return sum;
}

Task<> two_steps(Event& start, std::string& order, char first, char second) {
  co_await next(start);
  order += first;
  co_await OthersFirst();
  order += second;
}

Task<> cancel_at(Event& start, std::optional<Job<>>& job) {
  co_await next(start);
  job.reset();
}

Task<Duration> put_off(Loop& loop) {
  const Duration start = loop.now();
  Timer timer(loop, 1ms);
  timer.start(30ms);
  co_await next(timer);
  co_return loop.now() - start;
}

struct AlwaysReady final : Poller::Watcher {
  void on_ready(Poller::Readiness /*now*/) override { was_reported = true; }

  Fd fd{::eventfd(1, EFD_CLOEXEC)};
  bool was_reported = false;
};

}  // namespace

TEST_CASE("coroutines that let the others go first take each step together, and can be cancelled between") {
  RunQueue queue;
  Event start;
  std::string order;
  const Job<> one(queue, two_steps(start, order, 'a', 'A'));
  std::optional<Job<>> cancelled(std::in_place, queue, two_steps(start, order, 'b', 'B'));
  const Job<> three(queue, two_steps(start, order, 'c', 'C'));
  const Job<> canceller(queue, cancel_at(start, cancelled));
  start.notify();
  queue.run();
  CHECK(order == "abcAC");
}

TEST_CASE("the loser of a race is cancelled, and lets go of what it held") {
  const auto loop = *Loop::create();
  const auto held = std::make_shared<int>();
  CHECK(loop->run_until_done(race(*loop, holding(*loop, 1h, held, 1), holding(*loop, 1ms, held, 2))) == 2);
  CHECK(held.use_count() == 1);
}

TEST_CASE("the loser of a race does not run again, though it was ready to") {
  const auto loop = *Loop::create();
  Event event;
  int count = 0;
  const Job<> notifier(*loop, notify_soon(*loop, event));
  loop->run_until_done(race(*loop, count_after(event, count), count_after(event, count)));
  CHECK(count == 1);
}

TEST_CASE("tasks that never wait do not deepen the stack") {
  CHECK((*Loop::create())->run_until_done(count_to(1'000'000)) == 1'000'000);
}

TEST_CASE("one wait reports all that is ready, and ends though they stay ready") {
  for (const auto interest : {Poller::Interest::input, Poller::Interest::lasting_input}) {
    for (const int count : {1, 256, 900}) {
      Poller poller;
      std::vector<AlwaysReady> watchers(count);
      for (AlwaysReady& watcher : watchers) REQUIRE(poller.add(watcher.fd.get(), interest, watcher));
      poller.wait(-1);
      CHECK(std::ranges::all_of(watchers, &AlwaysReady::was_reported));
    }
  }
}

TEST_CASE("a timer that is put off waits for the later time") {
  const auto loop = *Loop::create();
  CHECK(loop->run_until_done(put_off(*loop)) >= 30ms);
}

TEST_CASE("the timers gives its entries back in order, however they were moved and removed") {
  struct Meeting : TimerHeap::Entry {
    Duration time{};
  };
  std::mt19937 random(1);
  std::vector<Meeting> meetings(200);
  TimerHeap timers;
  for (int step = 0; step < 5000; ++step) {
    Meeting& meeting = meetings[random() % meetings.size()];
    if (meeting.listed() && random() % 3 == 0) {
      timers.remove(meeting);
    } else {
      timers.put(meeting, meeting.time = Duration(random() % 1000));
    }
  }
  const auto listed = std::ranges::count_if(meetings, &Meeting::listed);
  std::vector<Duration> times;
  while (TimerHeap::Entry* entry = timers.take_due(1s)) times.push_back(static_cast<Meeting*>(entry)->time);
  CHECK(std::ssize(times) == listed);
  CHECK(std::ranges::is_sorted(times));
}
