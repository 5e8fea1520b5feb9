#include "proxy/io/off_loop.hpp"

#include <uv.h>

#include <array>
#include <thread>

namespace srt {

Result<> start_work_queue(Loop& loop, bool check) {
  try {
    std::array<std::jthread, 4> as_many;  // None is gone before it is joined.
    for (std::size_t at = 0; check && at < as_many.size(); ++at) as_many[at] = std::jthread([] {});
  } catch (const std::system_error& error) {
    return fail("cannot start threads: {}", error.what());
  }
  queue_work(loop, [] {}, [] {});
  return {};
}

void queue_work(Loop& loop, std::move_only_function<void()> work, std::move_only_function<void()> done) {
  struct Item : uv_work_t {
    std::move_only_function<void()> work, done;
  };
  const auto run = [](uv_work_t* item) { unless_out_of_memory(static_cast<Item*>(item)->work); };
  const auto finish = [](uv_work_t* item, int /*status*/) { std::unique_ptr<Item>(static_cast<Item*>(item))->done(); };
  uv_queue_work(loop.uv(), new Item{{}, std::move(work), std::move(done)}, run, finish);
}

}  // namespace srt
