#include "proxy/io/socket.hpp"

#include <sys/socket.h>

#include <array>

#include "proxy/io/socket_address.hpp"
#include "proxy/io/spare_threads.hpp"
#include "proxy/io/timer.hpp"
#include "proxy/os/sockets.hpp"

namespace srt {
namespace {

// How many bytes a read may take. Looking leaves any descriptors where they are, and they make it fail.
long peek_for_descriptors(int socket, std::span<char> buffer) {
  iovec data{buffer.data(), buffer.size()};
  msghdr message{.msg_iov = &data, .msg_iovlen = 1};
  const long count = ::recvmsg(socket, &message, MSG_PEEK);
  if (count < 0 || (message.msg_flags & MSG_CTRUNC) == 0) return count;
  errno = EPROTO;
  return -1;
}

}  // namespace

Socket::Socket(Loop& loop, Fd fd, State state)
    : Stream(loop),
      Descriptor(loop, std::move(fd), state != State::connecting),
      may_bring_descriptors_(state == State::accepted_on_unix) {
  if (state == State::connecting) set_reset_on_close(this->fd(), true);
  // A read would otherwise discard an urgent byte, with all that is attached to it.
  if (may_bring_descriptors_) set_option(this->fd(), SOL_SOCKET, SO_OOBINLINE, 1);
}

Socket::~Socket() {
  if (may_bring_descriptors_) {
    close_unix_connection(release());
  } else if (!was_reset_) {
    tell_kernel_to_reset(reset_on_close_ || backlog() > 0);
  }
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
  for (int left = 0, before = 0; !hung_up() && (left = unacknowledged_bytes(fd())) > 0;) {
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
  long count = may_bring_descriptors_ ? peek_for_descriptors(fd(), buffer) : std::ssize(buffer);
  if (count > 0) count = ::recv(fd(), buffer.data(), count, 0);
  if (count > 0) {
    if (std::cmp_less(count, buffer.size()) && !may_bring_descriptors_) read_was_short();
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

void Socket::write(std::string_view bytes) {
  const std::size_t count = send(backlog_.bytes(), bytes);
  const std::size_t from_backlog = std::min(count, backlog());
  backlog_.pop(send_failed_ ? backlog() : from_backlog);
  if (!send_failed_) backlog_.push(bytes.substr(count - from_backlog));
  if (backlog() == 0 && std::exchange(finishing_, false)) ::shutdown(fd(), SHUT_WR);
}

void Socket::finish() {
  finishing_ = true;
  flush();
}

void Socket::on_ready(Poller::Readiness now) {
  const bool was_blocked = !writable();
  Descriptor::on_ready(now);
  if (was_blocked) flush();
}

}  // namespace srt
