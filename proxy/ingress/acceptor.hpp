#pragma once

#include <functional>
#include <list>

#include "proxy/io/socket.hpp"
#include "proxy/io/socket_address.hpp"
#include "proxy/io/timer.hpp"
#include "proxy/record/metrics.hpp"

namespace srt {

struct Accepted {
  Accepted(Fd connection, std::optional<Endpoint> from) : socket(std::move(connection)), peer(from) {}
  Accepted(Accepted&&) = default;
  ~Accepted();  // Resets the connection, unless that was taken.

  [[nodiscard]] std::unique_ptr<Socket> take_stream(Loop& loop);

  Fd socket;
  std::optional<Endpoint> peer;  // A Unix socket's has no address.
};

// Accepts on a listener for as long as it exists. A connection for which there is no room, or no descriptor, is told so
// and closed.
class Acceptor {
 public:
  using Taker = std::function<bool(Accepted& connection)>;  // False if there is no room.
  struct Options {
    bool speaks_http = true;
    bool uses_reserve = true;
    bool takes_turns = false;  // With other workers, so that those that are idle get as many as each other.
    // Now and then, since a connection wakes only one, and in an upgrade that may be a process that cannot take it.
    bool looks_unasked = false;
    // For a listener that someone else holds too, and can make every call on wait.
    std::shared_ptr<void> launchers_share;
  };

  Acceptor(Loop& loop, Fd listener, Metrics& metrics, Taker take, Options options);
  // For a listener on which other loops accept too.
  Acceptor(Loop& loop, std::shared_ptr<const Fd> listener, Metrics& metrics, Taker take, Options options);
  ~Acceptor();

  // Takes the connections that the kernel has completed already, which closing the listener would reset, and no more.
  void stop();
  Task<> stopped();

 private:
  struct Batch {
    std::vector<Accepted> connections;
    int error = 0;  // That ended it.
  };

  Task<> run();
  [[nodiscard]] static Batch accept_some(int listener, bool sets_reset, bool may_block = false);
  [[nodiscard]] Batch accept_here() const;
  Task<Batch> accept_on_spare_thread();
  [[nodiscard]] int deliver(Batch batch);
  [[nodiscard]] bool has_had_its_turn();
  void shed(Accepted connection);

  Loop& loop_;
  Metrics& metrics_;
  Taker take_;
  Options options_;
  std::shared_ptr<const Fd> shared_;
  Descriptor listener_;
  // With which every Socket starts. Some listeners hand it on.
  bool sets_reset_ = options_.launchers_share || !resets_on_close(listener_.fd());
  bool is_stopping_ = false;
  Duration last_took_at_{};
  std::size_t taken_in_turn_ = 0;
  Timer pause_{loop_};
  Timer unasked_look_{loop_};
  Event stopped_;
  Job<> runner_{loop_, run(), &stopped_};
};

Task<> stop_all(std::list<Acceptor>& acceptors);  // It takes them out of the list as soon as it begins.

}  // namespace srt
