#include "proxy/io/loop.hpp"

#include <mutex>
#include <vector>

#include "proxy/io/handle.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

Task<> stop_at(Event& event, uv_loop_t* loop) {
  co_await next(event);
  uv_stop(loop);
}

}  // namespace

struct Loop::Parts {
  uv_loop_t loop{};
  bool initialised = false;
  Handle<uv_prepare_t> before_sleep;
  Handle<uv_poll_t> sockets_ready;
  Handle<uv_async_t> doorbell;
  Handle<uv_timer_t> alarm;
  Duration alarm_set_for = Duration::max();

  std::mutex mutex;
  std::vector<std::move_only_function<void()>> posted;
};

Loop::Loop() : parts_(std::make_unique<Parts>()) {}

Result<std::unique_ptr<Loop>> Loop::create() {
  std::unique_ptr<Loop> loop(new Loop);
  if (auto started = loop->start(); !started) return failure_of(started);
  return loop;
}

Result<> Loop::start() {
  if (const int code = uv_loop_init(uv()); code != 0) return fail("cannot make an event loop: {}", uv_strerror(code));
  parts_->initialised = true;
  parts_->before_sleep = make_handle(uv_prepare_init, uv(), this);
  parts_->alarm = make_handle(uv_timer_init, uv(), this);
  parts_->sockets_ready = make_handle(uv_poll_init, uv(), this, poller_.fd());
  parts_->doorbell =
      make_handle(uv_async_init, uv(), this, [](uv_async_t* bell) { owner_of<Loop>(bell).run_posted(); });
  if (!parts_->sockets_ready || !parts_->doorbell) return fail("cannot make an event loop: too many open files");

  uv_prepare_start(parts_->before_sleep.get(), [](uv_prepare_t* handle) { owner_of<Loop>(handle).prepare_to_sleep(); });
  uv_poll_start(parts_->sockets_ready.get(), UV_READABLE,
                [](uv_poll_t* handle, int, int) { owner_of<Loop>(handle).poller_.dispatch(); });
  return {};
}

Loop::~Loop() {
  if (!parts_->initialised) return;
  parts_->posted.clear();
  parts_->before_sleep.reset();
  parts_->sockets_ready.reset();
  parts_->doorbell.reset();
  parts_->alarm.reset();
  uv_run(uv(), UV_RUN_NOWAIT);  // Frees the closed handles.
  // Work that hangs on a file still refers to the loop.
  if (uv_loop_close(uv()) == UV_EBUSY) std::ignore = parts_.release();
}

void Loop::run_until(Event& event) {
  const Job<> stopper(*this, stop_at(event, uv()));
  uv_run(uv(), UV_RUN_DEFAULT);
  FramePool::clear();
}

void Loop::prepare_to_sleep() {
  run();
  if (timers_.next_time() >= parts_->alarm_set_for) return;
  parts_->alarm_set_for = timers_.next_time();
  const auto ring = [](uv_timer_t* handle) { owner_of<Loop>(handle).ring_timers(); };
  uv_timer_start(parts_->alarm.get(), ring, std::max(timers_.next_time() - now(), 0ms).count(), 0);
}

void Loop::ring_timers() {
  parts_->alarm_set_for = Duration::max();
  while (TimerHeap::Entry* entry = timers_.take_due(now())) static_cast<Timer*>(entry)->on_due();
}

void Loop::post(std::move_only_function<void()> function) {
  {
    const std::lock_guard lock(parts_->mutex);
    parts_->posted.push_back(std::move(function));
  }
  uv_async_send(parts_->doorbell.get());
}

void Loop::run_posted() {
  std::unique_lock lock(parts_->mutex);
  auto functions = std::exchange(parts_->posted, {});
  lock.unlock();
  for (auto& function : functions) unless_out_of_memory(function);
}

Duration Loop::now() const { return Duration(uv_now(&parts_->loop)); }

uv_loop_s* Loop::uv() { return &parts_->loop; }

}  // namespace srt
