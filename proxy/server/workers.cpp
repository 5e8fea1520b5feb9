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

  void post(auto work) {
    loop_->post([this, work = std::move(work)]() mutable { work(worker_); });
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

void Workers::deal(auto work) {
  const std::size_t index = turn_++ % (threads_.size() + 1);
  index == 0 ? work(local_) : threads_[index - 1]->post(std::move(work));
}

void Workers::serve(Arrival arrival) {
  deal([arrival = std::move(arrival)](Worker& worker) mutable { worker.serve(std::move(arrival)); });
}

void Workers::attach(Launcher launcher, const std::shared_ptr<const Configuration>& configuration) {
  deal([=, launcher = std::move(launcher)](Worker& worker) mutable {
    worker.attach(std::move(launcher), configuration);
  });
}

Task<> Workers::follow(std::shared_ptr<const Configuration> configuration) {
  // To go on with the old rules for lack of memory would be worse than to die.
  const auto follow = [this, configuration](Worker& worker) noexcept {
    worker.follow(configuration);
    report_back();
  };
  reports_due_ += threads_.size() + 1;
  for (const auto& thread : threads_) thread->post(follow);
  follow(local_);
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
