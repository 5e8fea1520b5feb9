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
  std::uint64_t id;
  std::optional<Endpoint> peer;
  std::optional<std::size_t> door;
  std::shared_ptr<const Directory> directory;
  Quota::Slot slot;
  std::unique_ptr<Course> course;  // Null for a client that speaks to us as to a proxy.
};

// Serves the connections that it is given, on one loop.
class Worker {
 public:
  Worker(Loop& loop, const Commons& commons) : services_(loop, commons), sessions_(loop) {}

  void serve(Arrival arrival) { sessions_.spawn(session(std::move(arrival))); }

  // Moves every client on to new settings, and cuts off those that they do not allow to go on.
  void follow(const std::shared_ptr<const Directory>& directory);

  // For when a sandbox has ended: gives what it sent the time to arrive, and resets what is then incomplete.
  Task<> deliver_last_bytes();

  // Gives open connections their time to finish, and cuts the rest.
  Task<> wind_down();

 private:
  struct Listed : Link {
    Client& client;
    const Course* course;
  };

  Task<> session(Arrival arrival);
  [[nodiscard]] std::vector<Client*> clients_in_transit();

  Services services_;
  Link clients_;
  JobSet sessions_;
};

// Deals connections out in turn. The first worker shares the caller's loop, and each other has a thread.
class Workers {
 public:
  [[nodiscard]] static Result<std::unique_ptr<Workers>> start(Loop& loop, const Commons& commons, std::size_t count);
  ~Workers();

  void serve(Arrival arrival);
  // Finishes when all have.
  Task<> follow(std::shared_ptr<const Directory> directory);
  Task<> wind_down();
  [[nodiscard]] Worker& local() { return local_; }

 private:
  class Thread;

  Workers(Loop& loop, const Commons& commons);
  void report_back();
  Task<> all_reports();

  Loop& loop_;
  Worker local_;
  std::size_t turn_ = 0;
  std::size_t reports_due_ = 0;
  Event reported_;
  std::vector<std::unique_ptr<Thread>> threads_;
};

}  // namespace srt
