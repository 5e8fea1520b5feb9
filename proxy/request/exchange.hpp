#pragma once

#include "proxy/request/responder.hpp"
#include "proxy/request/response_filter.hpp"

namespace srt {

// What an origin has been sent of a short body, so that another can have it if the first takes no notice of it.
class SentBody {
 public:
  static constexpr std::size_t max_size = 16 * kib;

  void add(std::string_view piece) {
    size_ += piece.size();
    if (is_whole()) bytes_ += piece;
  }
  [[nodiscard]] bool is_whole() const { return size_ <= max_size; }
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  [[nodiscard]] std::uint64_t size() const { return size_; }

 private:
  std::string bytes_;
  std::uint64_t size_ = 0;
};

// Carries one allowed request to an origin and its response back, both bodies streaming at once.
class Exchange {
 public:
  // The request's head is the one to send, with `keep_alive` and `is_1_0` still the client's. Its body begins
  // with `sent`.
  Exchange(Request& request, http::Channel& origin, SentBody& sent, const Responder& responder, Loop& loop,
           const Limits& limits)
      : request_(request),
        record_(request.attempt.record),
        client_(*request.channel),
        origin_(origin),
        sent_(sent),
        responder_(responder),
        loop_(loop),
        limits_(limits),
        filter_(request) {}

  // A refusal means that the client has been sent nothing. Otherwise the record is finished, unless the client has left
  // or the origin has switched protocols.
  Task<OrRefusal<Disposition>> run();

  [[nodiscard]] bool origin_was_silent() const { return !heard_from_origin_; }
  [[nodiscard]] bool origin_reusable() const { return origin_reusable_; }
  // The origin may tie a login to the connection, which must then serve no other client.
  [[nodiscard]] bool origin_is_personal() const { return origin_is_personal_; }

 private:
  using Piece = std::expected<std::string_view, http::Channel::NoInput>;
  enum class Copied : std::uint8_t { whole, source_ended, source_broken, source_malformed, sink_failed };

  // The client's side.
  Task<OrRefusal<Disposition>> attend_to_client();
  Task<OrRefusal<Disposition>> send_request();
  Task<Copied> upload();
  Task<OrRefusal<Disposition>> await_departure();
  Task<OrRefusal<Disposition>> await_close();
  void probe_client();

  // The origin's side.
  Task<OrRefusal<Disposition>> relay_response();
  Task<OrRefusal<http::Head>> read_final_head();
  Task<OrRefusal<Disposition>> switch_protocols(http::Head& response);
  Task<OrRefusal<std::string>> read_start_of_body(http::Head& response);
  [[nodiscard]] OrRefusal<Disposition> begin_response(http::Head& response, std::string_view start_of_body);
  Task<Piece> await_next_line();
  void release_line();
  Task<Disposition> cut_response(Copied copied, http::Framing framing);

  // Either body.
  Task<Copied> copy_body(http::Channel& source, http::Channel& sink);
  [[nodiscard]] bool queue_upload(std::string_view piece);
  [[nodiscard]] bool queue_download(std::string_view piece);
  void queue_body(Direction direction, std::string_view bytes);
  Task<bool> send_held(Direction direction);
  [[nodiscard]] bool queue_end(http::Channel& source, http::Channel& sink);
  [[nodiscard]] Duration patience_with_upload();

  Request& request_;
  Record& record_;
  http::Channel& client_;
  http::Channel& origin_;
  SentBody& sent_;
  const Responder& responder_;
  Loop& loop_;
  const Limits& limits_;
  ResponseFilter filter_;
  std::array<std::string, 2> held_;  // By direction: what waits for bandwidth.
  std::optional<Refusal> over_budget_;
  std::uint64_t pieces_relayed_ = 0;
  bool request_sent_ = false;
  bool heard_from_origin_ = false;
  bool responding_ = false;
  bool ends_with_close_ = false;
  bool origin_told_of_end_ = false;
  bool origin_reusable_ = false;
  bool origin_is_personal_ = false;
};

}  // namespace srt
