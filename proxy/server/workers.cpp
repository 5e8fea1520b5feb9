#include "proxy/server/workers.hpp"

#include <thread>

namespace srt {

class Workers::Thread {
 public:
  Thread(std::unique_ptr<Loop> loop, const WorkerSetup& setup, Workers& owner)
      : loop_(std::move(loop)),
        worker_(*loop_, setup),
        owner_(owner),
        thread_([this] { loop_->run_until_done(work()); }) {}
  ~Thread() { stop(); }

  void serve(Arrival arrival) {
    loop_->post([this, arrival = std::move(arrival)]() mutable { worker_.serve(std::move(arrival)); });
  }

  void attach(Launcher launcher, std::shared_ptr<const Configuration> configuration) {
    loop_->post([this, launcher = std::move(launcher), configuration = std::move(configuration)]() mutable {
      worker_.attach(std::move(launcher), std::move(configuration));
    });
  }

  void follow(std::shared_ptr<const Configuration> configuration) {
    loop_->post([this, configuration = std::move(configuration)] {
      [&]() noexcept { worker_.follow(configuration); }();  // To go on with the old rules would be worse than to die.
      owner_.report_back();
    });
  }

  void stop() {
    loop_->post([this] { stop_.notify(); });
  }

 private:
  Task<> work() {
    co_await next(stop_);
    co_await worker_.wind_down();
    owner_.report_back();
  }

  std::unique_ptr<Loop> loop_;
  Worker worker_;
  Workers& owner_;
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
      workers->threads_.push_back(std::make_unique<Thread>(std::move(*own_loop), setup, *workers));
    } catch (const std::system_error& error) {
      return fail("cannot start {} workers: {}", count, error.what());
    }
  }
  return workers;
}

Workers::Thread* Workers::next_thread() {
  const std::size_t index = turn_++ % (threads_.size() + 1);
  return index == 0 ? nullptr : threads_[index - 1].get();
}

void Workers::serve(Arrival arrival) {
  if (Thread* thread = next_thread()) return thread->serve(std::move(arrival));
  local_.serve(std::move(arrival));
}

void Workers::attach(Launcher launcher, std::shared_ptr<const Configuration> configuration) {
  if (Thread* thread = next_thread()) return thread->attach(std::move(launcher), std::move(configuration));
  local_.attach(std::move(launcher), std::move(configuration));
}

Task<> Workers::follow(std::shared_ptr<const Configuration> configuration) {
  reports_due_ += threads_.size();
  for (const auto& thread : threads_) thread->follow(configuration);
  local_.follow(configuration);
  co_await all_reports();
}

Task<> Workers::wind_down() {
  reports_due_ += threads_.size();
  for (const auto& thread : threads_) thread->stop();
  co_await local_.wind_down();
  co_await all_reports();
}

// From a worker's thread.
void Workers::report_back() {
  loop_.post([this] {
    --reports_due_;
    reported_.notify();
  });
}

Task<> Workers::all_reports() {
  while (reports_due_ > 0) co_await next(reported_);
}

}  // namespace srt
