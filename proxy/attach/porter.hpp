#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/fd.hpp"
#include "policy/ip_address.hpp"
#include "proxy/io/loop.hpp"

// A launcher keeps its hold on what it sends us, and can make accept() or close() wait for ever. So those calls are
// made on threads that nobody waits for. Each holds the launcher's `ticket`, so one that is stuck costs only its user.
namespace srt {

void close_elsewhere(std::vector<Fd> descriptors, std::shared_ptr<void> ticket);

// Accepts on a sandbox's listeners for as long as it exists, and hands each connection to the loop.
class Porter {
 public:
  using Taker = std::function<void(Fd& connection, std::optional<Endpoint> peer)>;  // May move from it.
  struct Post {
    Fd listener;
    Taker take;
  };

  [[nodiscard]] static Result<std::unique_ptr<Porter>> start(Loop& loop, std::vector<Post> posts,
                                                             std::shared_ptr<void> ticket);
  Porter(const Porter&) = delete;
  Porter& operator=(const Porter&) = delete;
  ~Porter();

  // Hands over the connections that are waiting, and accepts no more.
  Task<> finish(Duration patience);

 private:
  class Round;

  explicit Porter(Loop& loop) : loop_(loop) {}

  Loop& loop_;
  std::shared_ptr<Round> round_;
  std::vector<Taker> takers_;
  bool finished_ = false;
  Event changed_;
};

}  // namespace srt
