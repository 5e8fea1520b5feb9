#include "proxy/server/worker.hpp"

#include <thread>

namespace srt {

Task<> Worker::session(Arrival arrival) {
  Client client{services_, std::move(arrival.workload), ++clients_seen_};
  co_await serve_client(client, std::move(arrival.socket), arrival.entrance);
  if (client.has_own_origins) services_.origins.close_those_of(client.id);
}

Task<> Worker::wind_down() {
  Timer deadline(services_.loop, services_.limits.stop);
  while (!sessions_.empty() && !deadline.expired()) co_await any_of(sessions_.one_finished(), deadline);
  sessions_.cancel_all();
}

class Workers::Thread {
 public:
  Thread(std::unique_ptr<Loop> loop, const Commons& commons)
      : loop_(std::move(loop)), worker_(*loop_, commons), thread_([this] { loop_->run_until_done(work()); }) {}
  ~Thread() { stop(); }

  void serve(Arrival arrival) {
    loop_->post([this, arrival = std::move(arrival)]() mutable { worker_.serve(std::move(arrival)); });
  }

  void stop() {
    loop_->post([this] { stop_.notify(); });
  }
  void join() { thread_.join(); }

 private:
  Task<> work() {
    co_await next(stop_);
    co_await worker_.wind_down();
  }

  std::unique_ptr<Loop> loop_;
  Worker worker_;
  Event stop_;
  std::jthread thread_;
};

Workers::Workers(Loop& loop, const Commons& commons) : local_(loop, commons) {}

Workers::~Workers() = default;

Result<std::unique_ptr<Workers>> Workers::start(Loop& loop, const Commons& commons, std::size_t count) {
  std::unique_ptr<Workers> workers(new Workers(loop, commons));
  while (workers->threads_.size() + 1 < count) {
    auto own_loop = Loop::create();
    if (!own_loop) return failure_of(own_loop);
    try {
      workers->threads_.push_back(std::make_unique<Thread>(std::move(*own_loop), commons));
    } catch (const std::system_error& error) {
      return fail("cannot start {} workers: {}", count, error.what());
    }
  }
  return workers;
}

void Workers::serve(Arrival arrival) {
  const std::size_t index = turn_++ % (threads_.size() + 1);
  if (index == 0) return local_.serve(std::move(arrival));
  threads_[index - 1]->serve(std::move(arrival));
}

Task<> Workers::wind_down() {
  for (const auto& thread : threads_) thread->stop();
  co_await local_.wind_down();
  for (const auto& thread : threads_) thread->join();  // Their loops stay, since the decider link may yet post there.
}

}  // namespace srt
