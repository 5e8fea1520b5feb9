#include "proxy/io/descriptor.hpp"

namespace srt {

using Interest = Poller::Interest;

Descriptor::Descriptor(Loop& loop, Fd fd, Interest interest)
    : poller_(loop.poller()), fd_(std::move(fd)), interest_(interest), writable_(interest == Interest::input) {
  // What cannot be watched would never be heard from again.
  if (!poller_.add(fd_.get(), interest_, *this)) Descriptor::on_ready({.hung_up = true});
}

Descriptor::Descriptor(Loop& loop, Fd fd, bool expect_writable)
    : Descriptor(loop, std::move(fd), expect_writable ? Interest::input : Interest::input_and_output) {}

Descriptor::Descriptor(Loop& loop, Shared shared) : Descriptor(loop, Fd(shared.fd), Interest::shared_input) {}

Fd Descriptor::release() {
  if (fd_) poller_.forget(fd_.get(), interest_);
  if (interest_ == Interest::shared_input) std::ignore = fd_.release();
  return std::move(fd_);
}

bool Descriptor::take_read_turn() {
  constexpr int reads_per_turn = 16;
  if (readable_ && ++turns_taken_ > reads_per_turn) look_again();
  return readable_;
}

bool Descriptor::look_again() {
  readable_ = false;
  return poller_.modify(fd(), interest_);
}

void Descriptor::write_blocked() {
  writable_ = false;
  if (interest_ == Interest::input_and_output) return;
  interest_ = Interest::input_and_output;
  poller_.modify(fd(), interest_);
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
