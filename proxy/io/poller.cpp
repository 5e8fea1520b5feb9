#include "proxy/io/poller.hpp"

#include <sys/epoll.h>

#include <array>

namespace srt {

Poller::Poller() : epoll_(::epoll_create1(EPOLL_CLOEXEC)) {}

bool Poller::add(int fd, std::uint32_t events, Watcher& watcher) {
  if (std::cmp_less_equal(slots_.size(), fd)) slots_.resize(fd + 1);
  slots_[fd] = {&watcher, slots_[fd].generation + 1};
  return control(EPOLL_CTL_ADD, fd, events);
}

void Poller::modify(int fd, std::uint32_t events) { control(EPOLL_CTL_MOD, fd, events); }

bool Poller::control(int operation, int fd, std::uint32_t events) {
  epoll_event event{.events = events | EPOLLET, .data = {.u64 = std::uint64_t{slots_[fd].generation} << 32 | fd}};
  return ::epoll_ctl(epoll_.get(), operation, fd, &event) == 0;
}

void Poller::dispatch() {
  std::array<epoll_event, 256> events;
  const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), 0);
  for (int index = 0; index < count; ++index) {
    const std::uint64_t tag = events[index].data.u64;
    const Slot& slot = slots_[static_cast<std::uint32_t>(tag)];
    if (slot.watcher != nullptr && slot.generation == tag >> 32) slot.watcher->on_ready(events[index].events);
  }
}

}  // namespace srt
