#pragma once

#include "proxy/exchange/attempt.hpp"
#include "proxy/exchange/forwarder.hpp"
#include "proxy/http2/substream.hpp"

namespace srt {

// An allowed request's way to its origin: a connection that it has to itself, new or from the pool, or a stream of one
// that its tunnel holds.
class Upstream {
 public:
  Upstream(Attempt& attempt, Request& request)
      : services_(attempt.client().services), attempt_(attempt), request_(request) {}

  // The connection of a `personal` request may serve no other client afterwards.
  Task<OrRefusal<Sequel>> forward(bool secure, bool personal);
  void hang_up();

  // After Sequel::tunnel.
  [[nodiscard]] std::unique_ptr<Stream> release_stream() { return connection_->release_stream(); }

 private:
  [[nodiscard]] http::Channel* channel() const;
  void take_idle(OriginPool::Key& key);
  Task<OrRefusal<>> share(OriginPool::Key& key);
  Task<OrRefusal<>> dial();
  [[nodiscard]] bool can_repeat() const;
  Task<bool> can_send_afresh();
  [[nodiscard]] OrRefusal<Sequel> give_up(Refusal failure);

  Services& services_;
  Attempt& attempt_;
  Request& request_;
  Quota::Slot place_;  // Of a stream that needs a connection of its own.
  std::unique_ptr<http::Connection> connection_;
  std::unique_ptr<http2::Substream> stream_;
  SentBody sent_;
  Duration idle_for_{};  // These two as the connection came from the pool.
  std::optional<std::uint64_t> acknowledged_;
  bool reused_ = false;
  bool repeating_ = false;  // A reused connection has failed, so none is taken from the pool.
};

}  // namespace srt
