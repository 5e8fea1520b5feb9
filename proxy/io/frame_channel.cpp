#include "proxy/io/frame_channel.hpp"

#include <sys/socket.h>

namespace srt {

FrameChannel::FrameChannel(Loop& loop, Fd socket, std::size_t max_frame, Receiver receive_descriptors)
    : loop_(loop),
      socket_(loop, std::move(socket)),
      frames_(max_frame),
      receive_descriptors_(std::move(receive_descriptors)),
      sender_(loop, keep_sending()) {
  std::ignore = set_nonblocking(socket_.fd());
}

Task<Result<FrameChannel::Frame>> FrameChannel::receive() {
  while (true) {
    auto frame = frames_.next();
    if (!frame || *frame) co_return frame;

    while (!socket_.take_read_turn()) co_await next(socket_.changed());
    std::vector<Fd> passed;
    const auto count = receive_with_fds(socket_.fd(), loop_.scratch(), passed);
    const int error = count < 0 ? errno : 0;
    if (!passed.empty() && receive_descriptors_) {
      if (auto taken = receive_descriptors_(std::move(passed)); !taken) co_return failure_of(taken);
    }
    if (count == 0 || error == ECONNRESET) co_return Frame();
    if (count > 0) {
      frames_.feed(std::string_view(loop_.scratch().data(), count));
    } else if (error == EAGAIN && !socket_.hung_up()) {
      socket_.read_blocked();
    } else {
      co_return fail("cannot read the control channel: {}", errno_text(error));
    }
  }
}

void FrameChannel::send(std::string_view frames) {
  output_.push(frames);
  send_available();
}

void FrameChannel::send_available() {
  while (backlog() > 0 && socket_.writable()) {
    const auto count = ::send(socket_.fd(), output_.bytes().data(), backlog(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0 && errno == EAGAIN && !socket_.hung_up()) return socket_.write_blocked();
    output_.pop(count < 0 ? backlog() : count);
  }
}

void FrameChannel::shut_down() { ::shutdown(socket_.fd(), SHUT_RDWR); }

Task<> FrameChannel::keep_sending() {
  while (true) {
    co_await next(socket_.changed());
    send_available();
  }
}

Task<> FrameChannel::drain() {
  for (send_available(); backlog() > 0; send_available()) co_await next(socket_.changed());
}

}  // namespace srt
