#include "proxy/io/descriptor.hpp"

namespace srt {

Descriptor::Descriptor(Loop& loop, Fd fd, bool expect_writable)
    : poller_(loop.poller()), fd_(std::move(fd)), writable_(expect_writable), watching_output_(!expect_writable) {
  // What cannot be watched would never be heard from again.
  if (!poller_.add(fd_.get(), watching_output_, *this)) Descriptor::on_ready({.hung_up = true});
}

Fd Descriptor::release() {
  if (fd_) poller_.forget(fd_.get());
  return std::move(fd_);
}

bool Descriptor::take_read_turn() {
  constexpr int reads_per_turn = 16;
  if (readable_ && ++turns_taken_ > reads_per_turn) look_again();
  return readable_;
}

void Descriptor::look_again() {
  readable_ = false;
  poller_.modify(fd(), watching_output_);
}

void Descriptor::write_blocked() {
  writable_ = false;
  if (watching_output_) return;
  watching_output_ = true;
  poller_.modify(fd(), watching_output_);
}

void Descriptor::on_ready(Poller::Readiness now) {
  if (now.hung_up) hung_up_ = true;
  if (hung_up_ || now.peer_finished) peer_finished_ = true;
  if (now.urgent_data) urgent_ = true;
  if (peer_finished_ || now.input || now.urgent_data) readable_ = true;
  if (hung_up_ || now.output) writable_ = true;
  turns_taken_ = 0;
  changed_.notify();
}

}  // namespace srt
