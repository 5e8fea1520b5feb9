#include "proxy/protocol/http/connection.hpp"

#include "proxy/protocol/http/serialise.hpp"

namespace srt::http {
namespace {

constexpr std::string_view response_start = "HTTP/1.1 ";

std::unexpected<Connection::NoInput> no_input_for(Stream::Status status) {
  using enum Connection::NoInput;
  if (status == Stream::Status::blocked) return std::unexpected(blocked);
  return std::unexpected(status == Stream::Status::ended ? ended : broken);
}

std::optional<Duration> idle_timeout_in(const Head& response) {
  constexpr std::uint64_t max_seconds = 3600;
  std::optional<Duration> shortest;
  response.for_each_item("keep-alive", [&](std::string_view parameter) {
    if (!equal_ignoring_case(trimmed(take_until(parameter, '=')), "timeout")) return;
    const auto seconds = parse_unsigned(trimmed(parameter.substr(0, parameter.find_first_of(".;")), " \t\""));
    if (!seconds) return;
    const Duration timeout = std::chrono::seconds(std::min(*seconds, max_seconds));
    shortest = std::min(timeout, shortest.value_or(timeout));
  });
  return shortest;
}

}  // namespace

std::expected<Head, Connection::NoInput> Connection::read_head() {
  while (true) {
    auto [status, bytes] = stream_->read();
    if (status != Stream::Status::data) return no_input_for(status);
    auto head = parser_->read_head(bytes);
    if (!head) {
      error_ = head.error();
      return std::unexpected(NoInput::malformed);
    }
    stream_->unread(bytes);
    if (!*head) continue;
    if ((*head)->status != 0) idle_timeout_ = idle_timeout_in(**head);
    return std::move(**head);
  }
}

std::expected<std::string_view, Connection::NoInput> Connection::read_body() {
  auto [status, bytes] = stream_->read();
  if (status == Stream::Status::ended) parser_->end_of_input();
  if (status != Stream::Status::data && !parser_->complete()) return no_input_for(status);
  const auto piece = parser_->read_body(bytes);
  if (!piece) {
    error_ = piece.error();
    return std::unexpected(NoInput::malformed);
  }
  stream_->unread(bytes);
  return *piece;
}

void Connection::queue_head(const Head& head) {
  sending_chunks_ = head.framing == Framing::chunked;
  responded_ = responded_ || head.status >= 200;
  stream_->queue(
      std::string_view(serialise(head)).substr(std::exchange(start_sent_, false) ? response_start.size() : 0));
}

bool Connection::flush() {
  stream_->flush();
  return !socket_.lost_output();
}

void Connection::send_start_of_response() {
  if (!std::exchange(start_sent_, true)) stream_->write(response_start);
}

void Connection::queue_body(std::string_view bytes) {
  if (bytes.empty()) return;
  if (sending_chunks_) stream_->queue(fmt::format("{:x}\r\n", bytes.size()));
  stream_->queue(bytes);
  if (sending_chunks_) stream_->queue("\r\n");
}

void Connection::queue_end(const Fields& /*trailers*/) {
  if (std::exchange(sending_chunks_, false)) stream_->queue("0\r\n\r\n");
}

}  // namespace srt::http
