#pragma once

#include <memory>

#include "proxy/protocol/http/channel.hpp"

namespace srt::http {

// HTTP/1.1 messages over a stream, one after another.
class Connection final : public Channel {
 public:
  Connection(std::unique_ptr<Stream> stream, Parser::Kind incoming, std::size_t max_head)
      : stream_(std::move(stream)),
        socket_(stream_->socket()),
        parser_(std::make_unique<Parser>(incoming, max_head)),
        max_head_(max_head),
        incoming_(incoming) {}

  [[nodiscard]] Stream& stream() { return *stream_; }
  [[nodiscard]] std::unique_ptr<Stream> release_stream() { return std::move(stream_); }

  // Between messages, it frees the parser. Nothing can be read or asked of it until expect_message().
  void rest() { parser_.reset(); }
  void expect_message(bool bodyless) override {
    if (!parser_) parser_ = std::make_unique<Parser>(incoming_, max_head_);
    parser_->begin(bodyless);
  }
  std::expected<Head, NoInput> read_head() override;
  std::expected<std::string_view, NoInput> read_body() override;
  Fields take_trailers() override { return parser_->take_trailers(); }
  bool has_unread() const override { return stream_->has_unread(); }
  bool message_started() const override { return parser_->started(); }
  bool message_complete() const override { return parser_->complete(); }
  const ParseError& error() const override { return error_; }

  void queue_head(const Head& head) override;
  void queue_body(std::string_view bytes) override;
  void queue_end(const Fields& trailers) override;
  bool flush() override;
  Task<bool> drain(Duration patience) override { return stream_->drain(patience); }
  std::size_t backlog() const override { return socket_.backlog(); }
  bool can_send() const override { return socket_.can_send(); }

  Event& changed() override { return socket_.changed(); }
  Socket& socket() override { return socket_; }
  Connection* connection() override { return this; }

  // A client that has closed and one that has only half-closed look the same until they are sent something. So this
  // sends the bytes with which every response begins, ahead of the rest of the next one.
  void send_start_of_response();

  // For how long the origin's latest response said that it would keep the connection idle.
  [[nodiscard]] std::optional<Duration> idle_timeout() const { return idle_timeout_; }
  // The client has had a response on it and nothing of the next, so it must be ready to find the connection closed.
  [[nodiscard]] bool between_responses() const { return responded_ && !start_sent_; }

 private:
  std::unique_ptr<Stream> stream_;
  Socket& socket_;
  std::unique_ptr<Parser> parser_;
  std::size_t max_head_;
  ParseError error_;
  std::optional<Duration> idle_timeout_;
  Parser::Kind incoming_;
  bool responded_ = false;
  bool sending_chunks_ = false;
  bool start_sent_ = false;
};

}  // namespace srt::http
