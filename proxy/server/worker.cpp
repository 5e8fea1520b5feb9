#include "proxy/server/worker.hpp"

#include <thread>

#include "proxy/exchange/attempt.hpp"

namespace srt {

Task<> Worker::session(Arrival arrival) {
  Client client(services_, arrival.id, std::move(arrival.directory), arrival.door, arrival.peer);
  Listed listed{{}, client, arrival.course.get()};
  clients_.push_back(listed);
  const Job<> serving(services_.loop,
                      arrival.course ? serve_client(client, std::move(arrival.socket), *arrival.course)
                                     : serve_client(client, std::move(arrival.socket), arrival.entrance),
                      &client.ending());
  if (!serving.done() && !client.revoked()) co_await next(client.ending());
}

void Worker::follow(const std::shared_ptr<const Directory>& directory) {
  services_.limits = directory->limits();
  services_.origins.close_all();
  clients_.for_each<Listed>([&](Listed& listed) {
    if (!listed.client.follow(directory)) return listed.client.revoke();
    revoke_if_denied(listed.client);
  });
}

Task<> Worker::deliver_last_bytes() {
  constexpr Duration between_looks = 2ms;  // No event tells that the kernel has sent it all.
  Timer deadline(services_.loop, services_.limits.drain);
  while (!clients_in_transit().empty() && !deadline.expired()) co_await sleep_for(services_.loop, between_looks);
  for (Client* client : clients_in_transit()) client->revoke();
}

std::vector<Client*> Worker::clients_in_transit() {
  std::vector<Client*> found;
  clients_.for_each<Listed>([&](Listed& listed) {
    if (listed.course != nullptr && listed.course->has_bytes_in_transit()) found.push_back(&listed.client);
  });
  return found;
}

Task<> Worker::wind_down() {
  services_.draining = true;
  Timer deadline(services_.loop, services_.limits.drain);
  while (!sessions_.empty() && !deadline.expired()) co_await any_of(sessions_.one_finished(), deadline);
  sessions_.cancel_all();
}

class Workers::Thread {
 public:
  Thread(std::unique_ptr<Loop> loop, const Commons& commons, Workers& owner)
      : loop_(std::move(loop)),
        worker_(*loop_, commons),
        owner_(owner),
        thread_([this] { loop_->run_until_done(work()); }) {}
  ~Thread() { stop(); }

  void serve(Arrival arrival) {
    loop_->post([this, arrival = std::move(arrival)]() mutable { worker_.serve(std::move(arrival)); });
  }

  void follow(std::shared_ptr<const Directory> directory) {
    loop_->post([this, directory = std::move(directory)] {
      worker_.follow(directory);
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

Workers::Workers(Loop& loop, const Commons& commons) : loop_(loop), local_(loop, commons) {}

Workers::~Workers() = default;

Result<std::unique_ptr<Workers>> Workers::start(Loop& loop, const Commons& commons, std::size_t count) {
  std::unique_ptr<Workers> workers(new Workers(loop, commons));
  while (workers->threads_.size() + 1 < count) {
    auto own_loop = Loop::create();
    if (!own_loop) return failure_of(own_loop);
    try {
      workers->threads_.push_back(std::make_unique<Thread>(std::move(*own_loop), commons, *workers));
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

Task<> Workers::follow(std::shared_ptr<const Directory> directory) {
  reports_due_ += threads_.size();
  for (const auto& thread : threads_) thread->follow(directory);
  local_.follow(directory);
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
