#include "proxy/io/socket.hpp"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <array>

#include "proxy/io/socket_address.hpp"
#include "proxy/io/timer.hpp"

namespace srt {

Socket::Socket(Loop& loop, Fd fd, State state)
    : Stream(loop), Descriptor(loop, std::move(fd), state == State::connected) {
  if (state == State::connecting) set_reset_on_close(this->fd(), true);
}

Socket::~Socket() {
  if (!was_reset_) tell_kernel_to_reset(reset_on_close_ || backlog() > 0);
}

void Socket::reset_on_close(bool on) {
  reset_on_close_ = on;
  tell_kernel_to_reset(on);
}

void Socket::tell_kernel_to_reset(bool on) {
  if (std::exchange(kernel_will_reset_, on) != on) set_reset_on_close(fd(), on);
}

Task<> Socket::await_delivery(Duration patience) {
  constexpr Duration between_looks = 50ms;  // No event tells of it.
  Timer stalled(loop());
  for (int left = 0, before = 0; !hung_up() && ::ioctl(fd(), SIOCOUTQ, &left) == 0 && left > 0;) {
    if (std::exchange(before, left) != left) stalled.start(patience);
    if (stalled.expired()) break;
    co_await sleep_for(loop(), between_looks);
  }
}

int Socket::connect_error() {
  if (!hung_up()) return 0;
  int error = 0;
  socklen_t size = sizeof error;
  ::getsockopt(fd(), SOL_SOCKET, SO_ERROR, &error, &size);
  // A peer that accepted and left at once may have said something first.
  was_reset_ = error == ECONNRESET;
  return error == ECONNRESET || error == EPIPE ? 0 : error;
}

Stream::Input Socket::receive(std::span<char> buffer) {
  if (!take_read_turn()) return {Status::blocked};
  const auto count = ::recv(fd(), buffer.data(), buffer.size(), 0);
  if (count > 0) {
    if (std::cmp_less(count, buffer.size())) read_was_short();
    return {Status::data, std::string_view(buffer.data(), count)};
  }
  if (count < 0) note_receive_error();
  if (was_reset_) return {Status::broken};
  return {count == 0 ? Status::ended : Status::blocked};
}

void Socket::note_receive_error() {
  if (errno == EAGAIN && !hung_up()) {
    read_blocked();
  } else {
    was_reset_ = true;
  }
}

void Socket::note_send_error() {
  if (errno == EAGAIN && !hung_up()) return write_blocked();
  send_failed_ = true;
  if (errno != EPIPE) was_reset_ = true;  // EPIPE follows an orderly end of what the peer sent.
}

std::size_t Socket::send(std::string_view first, std::string_view second) {
  if (!writable() || send_failed_ || (first.empty() && second.empty())) return 0;
  long count = 0;
  if (first.empty() || second.empty()) {
    const std::string_view only = first.empty() ? second : first;
    count = ::send(fd(), only.data(), only.size(), MSG_NOSIGNAL);
  } else {
    std::array<iovec, 2> parts = {
        {{const_cast<char*>(first.data()), first.size()}, {const_cast<char*>(second.data()), second.size()}}};
    const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
    count = ::sendmsg(fd(), &message, MSG_NOSIGNAL);
  }
  if (count < 0) {
    note_send_error();
    return 0;
  }
  if (std::cmp_less(count, first.size() + second.size())) write_blocked();
  return count;
}

void Socket::queue(std::string_view bytes) {
  constexpr std::size_t usual_message = 1000;  // A head and a short body then take one allocation, of a quick size.
  if (backlog_.empty()) backlog_.reserve(std::max(bytes.size(), usual_message));
  backlog_ += bytes;
}

void Socket::write(std::string_view bytes) {
  const std::size_t count = send(std::string_view(backlog_).substr(sent_), bytes);
  const std::size_t from_backlog = std::min(count, backlog());
  sent_ += from_backlog;
  if (send_failed_ || backlog() == 0) {
    std::string().swap(backlog_);
    sent_ = 0;
  }
  if (!send_failed_) backlog_ += bytes.substr(count - from_backlog);
  if (backlog() == 0 && std::exchange(finishing_, false)) ::shutdown(fd(), SHUT_WR);
}

void Socket::finish() {
  finishing_ = true;
  flush();
}

void Socket::on_ready(std::uint32_t events) {
  const bool was_blocked = !writable();
  Descriptor::on_ready(events);
  if (was_blocked) flush();
}

}  // namespace srt
