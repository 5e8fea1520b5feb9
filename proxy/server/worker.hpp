#pragma once

#include <memory>
#include <vector>

#include "proxy/exchange/client.hpp"
#include "proxy/ingress/session.hpp"
#include "proxy/io/quota.hpp"

namespace srt {

// An accepted connection, on its way to a worker.
struct Arrival {
  Fd socket;
  Entrance entrance;
  std::shared_ptr<Workload> workload;
  Quota::Slot slot;
};

// Serves the connections that it is given, on one loop.
class Worker {
 public:
  Worker(Loop& loop, const Commons& commons) : services_(loop, commons), sessions_(loop) {}

  void serve(Arrival arrival) { sessions_.spawn(session(std::move(arrival))); }

  // Gives open connections a moment to finish, and cuts the rest.
  Task<> wind_down();

 private:
  Task<> session(Arrival arrival);

  Services services_;
  JobSet sessions_;
  std::uint64_t clients_seen_ = 0;
};

// Deals connections out in turn. The first worker shares the caller's loop, and each other has a thread.
class Workers {
 public:
  [[nodiscard]] static Result<std::unique_ptr<Workers>> start(Loop& loop, const Commons& commons, std::size_t count);
  ~Workers();

  void serve(Arrival arrival);
  Task<> wind_down();

 private:
  class Thread;

  Workers(Loop& loop, const Commons& commons);

  Worker local_;
  std::vector<std::unique_ptr<Thread>> threads_;
  std::size_t turn_ = 0;
};

}  // namespace srt
