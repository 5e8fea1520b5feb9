#include "proxy/io/loop.hpp"

#include <algorithm>
#include <climits>
#include <mutex>
#include <vector>

#include "proxy/io/handle.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

Task<> await_event(Event& event) { co_await next(event); }

}  // namespace

// libuv is embedded: its own epoll set is one descriptor in ours.
struct Loop::Parts final : Poller::Watcher {
  void on_ready(Poller::Readiness /*now*/) override { has_events = true; }

  uv_loop_t loop{};
  bool initialised = false;
  bool has_events = false;
  Handle<uv_async_t> doorbell;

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
  parts_->doorbell =
      make_handle(uv_async_init, uv(), this, [](uv_async_t* bell) { owner_of<Loop>(bell).run_posted(); });
  if (!parts_->doorbell || !poller_.add(uv_backend_fd(uv()), Poller::Interest::lasting_input, *parts_))
    return fail("cannot make an event loop: too many open files");
  return {};
}

Loop::~Loop() {
  if (!parts_->initialised) return;
  parts_->posted.clear();
  parts_->doorbell.reset();
  uv_run(uv(), UV_RUN_NOWAIT);  // Frees the closed handles.
  // Work that hangs on a file still refers to the loop.
  if (uv_loop_close(uv()) == UV_EBUSY) std::ignore = parts_.release();
}

void Loop::run_until(Event& event) {
  const Job<> waiting(*this, await_event(event));
  for (run(); !waiting.done(); run()) {
    poller_.wait(time_to_sleep());
    uv_update_time(uv());
    if (std::exchange(parts_->has_events, false) || uv_backend_timeout(uv()) == 0) uv_run(uv(), UV_RUN_NOWAIT);
    while (TimerHeap::Entry* entry = timers_.take_due(now())) static_cast<Timer*>(entry)->on_due();
  }
  FramePool::clear();
}

int Loop::time_to_sleep() {
  const int for_libuv = uv_backend_timeout(uv());
  if (timers_.next_time() == Duration::max()) return for_libuv;
  const Duration longest(for_libuv < 0 ? INT_MAX : for_libuv);
  return static_cast<int>(std::clamp(timers_.next_time() - now(), 0ms, longest).count());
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
