#pragma once

#include "proxy/admin/fleet.hpp"
#include "proxy/io/frame_channel.hpp"
#include "proxy/record/log.hpp"
#include "proxy/server/listener_set.hpp"
#include "proxy/server/spawner.hpp"

namespace srt {

// An upgrade. The old process sends its listeners, and once the new one has loaded its settings, the admin API's
// workloads and the gateway's names. From when the new one serves, it sends each change and reload back, and the old
// one confirms it.
//
// The two are different versions, so this must stay compatible. A frame is a line of words, and then any document.

// The process that this one has replaced.
class Predecessor {
 public:
  Predecessor(Loop& loop, Fd channel);

  struct Legacy {
    std::uint64_t first_connection = 0;
    std::shared_ptr<certs::Authority> authority;  // That it made in memory, if it did.
  };

  // In this order.
  Task<Result<Legacy>> receive_listeners(ListenerSet& listeners);
  Task<Result<>> receive_workloads(Fleet& fleet);
  void announce_serving();

  void tell(const Change& change);
  void tell_of_reload() { send("reload"); }
  void tell_to_reopen_log() { send("reopen"); }
  void tell_to_stop();

  // Finishes when it has confirmed all that it was told, or has gone. One that takes too long is dropped, which has it
  // cut its connections.
  Task<> caught_up();
  void drop() { channel_.shut_down(); }
  Task<> departure();

 private:
  void send(std::string_view message);
  Task<> count_confirmations();

  Loop& loop_;
  std::vector<Fd> passed_;
  FrameChannel channel_;
  std::uint64_t sent_ = 0, confirmed_ = 0;
  Event changed_;
  std::optional<Job<>> counter_;
};

// The process that is to replace this one. Unless it has come to serve, it is killed when this is destroyed.
class Successor {
 public:
  enum class Order : std::uint8_t { reload, reopen_log, stop, none_to_come };

  [[nodiscard]] static Result<std::unique_ptr<Successor>> start(Loop& loop, Spawner& spawner,
                                                                const ListenerSet& listeners, std::uint64_t connections,
                                                                const certs::Authority* authority);
  ~Successor();

  // In this order. Nothing may change what is being sent. The last finishes when the successor serves.
  Task<Result<>> await_loading();
  Task<Result<>> send_workloads(const Directory& directory);
  Task<Result<>> send_names(const Directory& directory);

  // Makes its changes to the fleet, until it asks for something else. Confirm a reload or a reopening when done.
  Task<Order> obey(Fleet& fleet, Log& log);
  void confirm();

  [[nodiscard]] pid_t pid() const { return pid_; }

 private:
  Successor(Loop& loop, Fd channel);

  Task<Result<std::string>> receive();

  Loop& loop_;
  FrameChannel channel_;
  pid_t pid_ = 0;
  bool may_be_killed_ = true;
};

}  // namespace srt
