#include "proxy/io/descriptor.hpp"

#include <sys/epoll.h>

namespace srt {

constexpr int reads_per_turn = 16;

Descriptor::Descriptor(Loop& loop, Fd fd, bool expect_writable)
    : poller_(loop.poller()), fd_(std::move(fd)), writable_(expect_writable), watching_output_(!expect_writable) {
  // What cannot be watched would never be heard from again.
  if (!poller_.add(fd_.get(), interest(), *this)) Descriptor::on_ready(EPOLLERR);
}

Descriptor::~Descriptor() { poller_.forget(fd_.get()); }

std::uint32_t Descriptor::interest() const {
  constexpr std::uint32_t input = EPOLLIN | EPOLLRDHUP | EPOLLPRI;
  return watching_output_ ? input | EPOLLOUT : input;
}

bool Descriptor::take_read_turn() {
  if (readable_ && ++turns_taken_ > reads_per_turn) {
    readable_ = false;
    poller_.modify(fd(), interest());
  }
  return readable_;
}

void Descriptor::write_blocked() {
  writable_ = false;
  if (watching_output_) return;
  watching_output_ = true;
  poller_.modify(fd(), interest());
}

void Descriptor::on_ready(std::uint32_t events) {
  if (events & (EPOLLERR | EPOLLHUP)) hung_up_ = true;
  if (hung_up_ || (events & EPOLLRDHUP)) peer_finished_ = true;
  if (events & EPOLLPRI) urgent_ = true;
  if (peer_finished_ || (events & (EPOLLIN | EPOLLPRI))) readable_ = true;
  if (hung_up_ || (events & EPOLLOUT)) writable_ = true;
  turns_taken_ = 0;
  changed_.notify();
}

}  // namespace srt
