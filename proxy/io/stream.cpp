#include "proxy/io/stream.hpp"

#include "proxy/io/socket.hpp"
#include "proxy/io/timer.hpp"

namespace srt {

Stream::Input Stream::read() {
  if (has_unread()) {
    return {Status::data, std::string_view(held_).substr(held_.size() - std::exchange(unread_size_, 0))};
  }
  if (!held_.empty()) std::string().swap(held_);
  return receive(loop_.scratch());
}

Stream::Input Stream::read_into(std::span<char> buffer) {
  if (!has_unread()) return receive(buffer);
  const std::size_t count = held_.copy(buffer.data(), buffer.size(), held_.size() - unread_size_);
  unread_size_ -= count;
  if (!has_unread()) std::string().swap(held_);
  return {Status::data, std::string_view(buffer.data(), count)};
}

void Stream::unread(std::string_view rest) {
  if (held_.empty() && !rest.empty()) held_ = rest;
  unread_size_ = rest.size();
}

Event& Stream::changed() { return socket().changed(); }

Task<std::string> Stream::peek(std::size_t count, Timer& deadline) {
  std::string seen;
  while (seen.size() < count) {
    const auto [status, bytes] = read();
    seen += bytes;
    if (status == Status::data) continue;
    if (status != Status::blocked || deadline.expired()) break;
    co_await any_of(changed(), deadline);
  }
  held_ = std::move(seen);
  unread_size_ = held_.size();
  co_return held_.substr(0, count);
}

Task<bool> Stream::drain(Duration patience) {
  flush();
  Socket& bottom = socket();
  Timer stalled(loop_);
  for (std::size_t left = 0; bottom.backlog() > 0 && bottom.can_send();) {
    if (std::exchange(left, bottom.backlog()) != bottom.backlog()) stalled.start(patience);
    if (stalled.expired()) co_return false;
    co_await any_of(changed(), stalled);
  }
  co_return !bottom.lost_output();
}

Task<> Stream::close_gently(const Limits& limits) {
  finish();
  if (!co_await drain(limits.stall)) co_return;
  socket().reset_on_close(false);
  Timer quiet(loop_, limits.linger);
  const Duration end = loop_.now() + limits.head;
  while (!quiet.expired() && loop_.now() < end) {
    const Status status = socket().read().status;
    if (status == Status::ended || status == Status::broken) co_return;
    if (status == Status::data) quiet.start(limits.linger);
    if (status == Status::blocked) co_await any_of(changed(), quiet);
  }
  co_await socket().await_delivery(limits.stall);
}

}  // namespace srt
