#include "proxy/server/workers.hpp"

#include <thread>

namespace srt {

class Workers::Thread {
 public:
  Thread(std::unique_ptr<Loop> loop, const WorkerSetup& setup)
      : loop_(std::move(loop)), worker_(*loop_, setup), thread_([this] { loop_->run_until_done(work()); }) {}
  ~Thread() {
    loop_->post([this] { stop_.notify(); });
  }

  void post(auto work) {
    loop_->post([this, work = std::move(work)]() mutable { work(worker_); });
  }

 private:
  Task<> work() { co_await next(stop_); }

  std::unique_ptr<Loop> loop_;
  Worker worker_;
  Event stop_;
  std::jthread thread_;
};

Workers::Workers(Loop& loop, const WorkerSetup& setup) : loop_(loop), local_(loop, setup) {}

Workers::~Workers() = default;

Result<std::unique_ptr<Workers>> Workers::start(Loop& loop, const WorkerSetup& setup, std::size_t count) {
  std::unique_ptr<Workers> workers(new Workers(loop, setup));
  while (workers->threads_.size() + 1 < count) {
    auto own_loop = Loop::create();
    if (!own_loop) return failure_of(own_loop);
    try {
      workers->threads_.push_back(std::make_unique<Thread>(std::move(*own_loop), setup));
    } catch (const std::system_error& error) {
      return fail("cannot start {} workers: {}", count, error.what());
    }
  }
  return workers;
}

void Workers::accept(const Entrance& entrance) {
  for (const auto& thread : threads_)
    thread->post([entrance](Worker& worker) noexcept { worker.accept(entrance, {.takes_turns = true}); });
  local_.accept(entrance, {.takes_turns = !threads_.empty(), .looks_unasked = true});
}

Task<> Workers::stop_accepting(Entrance::Kind kind) {
  co_await tell_each([this, kind](Worker& worker) { worker.stop_accepting(kind, stopping_.take(SIZE_MAX)); });
  while (stopping_.used() > 0) co_await sleep_for(loop_, 1ms);
}

void Workers::attach(Launcher launcher) {
  auto work = [launcher = std::move(launcher), place = launchers_.take(SIZE_MAX)](Worker& worker) mutable {
    worker.attach(std::move(launcher), std::move(place));
  };
  const std::size_t index = turn_++ % (threads_.size() + 1);
  index == 0 ? work(local_) : threads_[index - 1]->post(std::move(work));
}

Task<> Workers::tell_each(std::function<void(Worker&)> work) {
  struct Reports {
    std::size_t due;
    Event came;
  };
  const auto reports = std::make_shared<Reports>(threads_.size());
  // To go on with the old rules for lack of memory would be worse than to die.
  const auto work_and_report = [work, reports, &loop = loop_](Worker& worker) noexcept {
    work(worker);
    loop.post([reports] {
      --reports->due;
      reports->came.notify();
    });
  };
  const auto tell = [&]() noexcept {
    for (const auto& thread : threads_) thread->post(work_and_report);
    work(local_);
  };
  tell();
  while (reports->due > 0) co_await next(reports->came);
}

}  // namespace srt
