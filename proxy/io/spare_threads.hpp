#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "base/fd.hpp"
#include "proxy/io/timer.hpp"

namespace srt {

// A launcher keeps its hold on what it sends us, and can make accept() or close() wait for ever. Such a call gets a
// thread that nobody waits for. It should hold its launcher's share, so that one that is stuck costs only that user.
// If no thread can be started, it waits for a later call of this, which may be with null.
void run_on_spare_thread(std::move_only_function<void()> call);

// Cancelling the task leaves the call to finish alone, so that must own all that it uses.
template <class T>
Task<T> on_spare_thread(Loop& loop, std::move_only_function<T()> call) {
  struct Shared {
    std::mutex mutex;
    Loop* loop;  // Null once nobody waits.
    std::optional<T> result;
    bool is_done = false;
    Event changed;
  };
  const auto shared = std::make_shared<Shared>();
  shared->loop = &loop;
  const std::shared_ptr<void> withdraw(nullptr, [shared](void* /*nothing*/) {
    const std::lock_guard lock(shared->mutex);
    shared->loop = nullptr;
  });
  run_on_spare_thread([shared, call = std::move(call)]() mutable {
    std::optional<T> result;
    unless_out_of_memory([&] { result.emplace(call()); });
    const std::lock_guard lock(shared->mutex);
    if (result) shared->result.emplace(std::move(*result));
    shared->is_done = true;
    if (shared->loop != nullptr) shared->loop->post([shared] { shared->changed.notify(); });
  });
  const auto is_done = [&] {
    const std::lock_guard lock(shared->mutex);
    return shared->is_done;
  };
  for (Timer retry(loop); !is_done(); run_on_spare_thread(nullptr)) {
    retry.start(100ms);
    co_await any_of(shared->changed, retry);
  }
  if (!shared->result) throw std::bad_alloc();
  co_return std::move(*shared->result);
}

// `descriptors` is one, or a list of them.
void close_elsewhere(auto descriptors, std::shared_ptr<void> share) {
  unless_out_of_memory([&] {
    run_on_spare_thread([descriptors = std::move(descriptors), share = std::move(share)]() mutable {
      descriptors = decltype(descriptors)();
    });
  });
}

// Closing it closes any descriptors that wait in it.
void close_unix_connection(Fd connection);

}  // namespace srt
