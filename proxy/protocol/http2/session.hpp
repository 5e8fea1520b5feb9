#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <unordered_map>

#include "proxy/io/rate_limit.hpp"
#include "proxy/protocol/http2/closed_streams.hpp"
#include "proxy/protocol/http2/substream.hpp"

struct nghttp2_session;

namespace srt::http2 {

// An HTTP/2 connection, to a client or to an origin. It reads and writes by itself for as long as it exists.
class Session {
 public:
  static constexpr std::size_t max_streams = 128;
  static constexpr std::size_t max_head = 64 * kib;
  static constexpr std::size_t max_resets_per_second = 500;
  static constexpr std::size_t max_window_growth = 8 * mib;  // Of all its streams together, without reserves.

  enum class Peer : std::uint8_t { client, origin };
  struct Options {
    std::size_t max_head;
    std::function<BufferBudget()> buffers;  // A reload may change it.

    bool secure = true;  // Else a request may name any scheme.
  };

  Session(std::unique_ptr<Stream> transport, Peer peer, Options options);

  ~Session();

  // A stream that the client has begun; null if there is none.
  [[nodiscard]] std::unique_ptr<Substream> accept();
  [[nodiscard]] std::unique_ptr<Substream> open() { return std::make_unique<Substream>(*this, 0); }

  [[nodiscard]] bool greeted() const { return greeted_; }  // The peer's settings are known.
  [[nodiscard]] bool takes_requests() const;
  [[nodiscard]] bool has_room() const;
  [[nodiscard]] bool idle() const { return live_streams_ == 0; }
  [[nodiscard]] bool ended() const { return ended_; }
  // Notified when the peer has greeted, a stream can be accepted, or the session has ended or become idle.
  [[nodiscard]] Event& changed() { return changed_; }

  // Asks the peer to begin no more streams. The session ends with the last of those that are open.
  void go_away();
  // Ends it now, in good order.
  Task<> close(const Limits& limits);

 private:
  friend class Substream;
  friend struct Callbacks;

  struct Delete {
    void operator()(nghttp2_session* session) const;
  };

  // For its streams.
  [[nodiscard]] bool serves() const { return peer_ == Peer::client; }
  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] Loop& loop() { return transport_->loop(); }
  [[nodiscard]] Socket& socket() { return transport_->socket(); }
  void enrol(Substream& stream);
  void forget(Substream& stream);
  [[nodiscard]] bool submit_head(Substream& stream, const Fields& fields, bool has_body);
  [[nodiscard]] bool submit_interim(std::int32_t id, const Fields& fields);
  [[nodiscard]] bool submit_trailers(std::int32_t id, const Fields& fields);
  void submit_reset(std::int32_t id, std::uint32_t code);
  void resume(std::int32_t id);
  void acknowledge(std::int32_t id, std::size_t bytes);
  [[nodiscard]] bool grant_growth(std::size_t bytes);
  void set_window(std::int32_t id, std::size_t size);

  [[nodiscard]] Substream* find(std::int32_t id);
  void begin_stream(std::int32_t id);
  void count_reset();
  void terminate(std::uint32_t code);

  [[nodiscard]] bool greet();
  Task<> pump();
  [[nodiscard]] bool receive(bool& has_read);
  [[nodiscard]] bool send();
  void end();

  std::unique_ptr<Stream> transport_;
  Peer peer_;
  Options options_;
  std::unique_ptr<nghttp2_session, Delete> library_;
  std::unordered_map<std::int32_t, Substream*> streams_;
  std::size_t live_streams_ = 0;  // Also those that are closed, while their exchanges go on.
  std::size_t window_growth_ = 0;
  Duration greeted_at_;
  Duration round_trip_{};          // Until the peer acknowledged our settings, which no relay can do for it.
  std::size_t continuations_ = 0;  // Of the present block of fields.
  ClosedStreams closed_by_client_;
  RateLimit resets_;
  bool greeted_ = false;
  bool going_away_ = false;
  bool ended_ = false;
  Event changed_;
  Event has_output_;
  std::deque<std::unique_ptr<Substream>> arrivals_;
  std::optional<Job<>> pump_;
};

}  // namespace srt::http2
