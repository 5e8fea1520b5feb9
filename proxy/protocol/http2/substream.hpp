#pragma once

#include <list>
#include <optional>
#include <span>
#include <string>

#include "base/byte_queue.hpp"
#include "proxy/io/quota.hpp"
#include "proxy/protocol/http/channel.hpp"

namespace srt::http2 {

class Session;

// One stream of a session, which must outlive it. The peer may send only as much as has been read, so flow control is
// the back-pressure. Destroying an unfinished one resets it.
class Substream final : public http::Channel {
 public:
  static constexpr std::size_t first_window = 64 * kib - 1;
  static constexpr std::size_t max_window = 4 * mib;
  static constexpr std::size_t max_reserved_window = 64 * mib;

  // Towards an origin the id is 0, until the request's head is queued.
  Substream(Session& session, std::int32_t id);

  ~Substream() override;

  void expect_message(bool bodyless) override { answers_head_ = bodyless; }
  std::expected<http::Head, NoInput> read_head() override;
  std::expected<std::string_view, NoInput> read_body() override;
  Fields take_trailers() override { return std::move(trailers_); }
  bool has_unread() const override { return !inbox_.empty() || (input_ended_ && !complete_); }
  bool message_started() const override { return started_; }
  bool message_complete() const override { return complete_; }
  const http::ParseError& error() const override { return *error_; }

  void queue_head(const http::Head& head) override;
  void queue_body(std::string_view bytes) override;
  void queue_end(const Fields& trailers) override;
  bool flush() override { return false; }  // The session sends what is queued as soon as its turn comes.
  Task<bool> drain(Duration patience) override;
  std::size_t backlog() const override { return outbox_.size(); }
  bool can_send() const override { return !closed_ || output_ended_; }

  bool overflowed() const override { return overflowed_; }
  bool was_reset_for_error() const override { return error_ && closed_; }
  Event& changed() override { return changed_; }
  Socket& socket() override;
  http::Connection* connection() override { return nullptr; }

  // The origin has said that it did nothing with the request, which may therefore be sent again.
  [[nodiscard]] bool was_declined() const;
  // Says the same to a client, in place of a response.
  void decline();

 private:
  friend class Session;
  friend struct Callbacks;

  // What the session has heard, or is ready to send.
  void on_field(std::string_view name, std::string_view value);
  void on_end_of_fields(bool ends_stream);
  void on_data(std::string_view bytes);
  void on_end_of_input();
  void on_end_of_output();
  void on_malformed(http::ParseError error);
  void on_close(std::uint32_t code);
  [[nodiscard]] long fill_frame(std::span<char> buffer, std::uint32_t& flags);

  void take_head(Fields fields, bool ends_stream);
  void widen_window(std::size_t read);
  [[nodiscard]] bool reserve_window();
  void account_for_buffers();
  void reset(std::uint32_t code);

  Session& session_;
  std::int32_t id_;
  Event changed_;

  Fields fields_;  // Of a block that is still coming.
  std::size_t fields_size_ = 0;
  int interim_responses_ = 0;
  std::optional<http::Head> head_;
  ByteQueue inbox_;
  Fields trailers_;
  std::optional<http::ParseError> error_;
  std::size_t window_ = first_window;
  std::size_t read_at_this_window_ = 0;
  Duration window_since_{};  // Its first read.
  std::list<BufferLoan> reserves_;
  std::size_t reserved_ = 0;  // Of the window, by those.

  ByteQueue outbox_;
  std::optional<Fields> ending_;  // The trailers, once the end has been queued.

  BufferLoan loan_;
  std::size_t borrowed_ = 0;
  std::optional<std::uint32_t> closed_;  // With this code.
  bool answers_head_ = false;
  bool started_ = false;
  bool has_head_ = false;
  bool input_ended_ = false;
  bool complete_ = false;  // Only a read makes it so, or the reader would miss the end.
  bool output_ended_ = false;
  bool overflowed_ = false;
};

}  // namespace srt::http2
