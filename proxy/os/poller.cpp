#include "proxy/os/poller.hpp"

#include <sys/epoll.h>

#include <array>
#include <cerrno>

namespace srt {

Poller::Poller() : epoll_(::epoll_create1(EPOLL_CLOEXEC)) {}

bool Poller::add(int fd, bool with_output, Watcher& watcher) {
  if (std::cmp_less_equal(slots_.size(), fd)) slots_.resize(fd + 1);
  slots_[fd] = {&watcher, slots_[fd].generation + 1};
  // One that was closed while a copy stayed open is still in the set.
  return control(EPOLL_CTL_ADD, fd, with_output) || (errno == EEXIST && control(EPOLL_CTL_MOD, fd, with_output));
}

void Poller::modify(int fd, bool with_output) { control(EPOLL_CTL_MOD, fd, with_output); }

bool Poller::control(int operation, int fd, bool with_output) {
  const std::uint32_t events = EPOLLIN | EPOLLRDHUP | EPOLLPRI | EPOLLET | (with_output ? std::uint32_t{EPOLLOUT} : 0);
  epoll_event event{.events = events, .data = {.u64 = std::uint64_t{slots_[fd].generation} << 32 | fd}};
  return ::epoll_ctl(epoll_.get(), operation, fd, &event) == 0;
}

void Poller::dispatch() {
  std::array<epoll_event, 256> events;
  const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), 0);
  for (int index = 0; index < count; ++index) {
    const std::uint64_t tag = events[index].data.u64;
    const Slot& slot = slots_[static_cast<std::uint32_t>(tag)];
    if (slot.watcher == nullptr || slot.generation != tag >> 32) continue;
    const auto has = [&](std::uint32_t bits) { return (events[index].events & bits) != 0; };
    slot.watcher->on_ready({has(EPOLLIN), has(EPOLLOUT), has(EPOLLPRI), has(EPOLLRDHUP), has(EPOLLERR | EPOLLHUP)});
  }
}

}  // namespace srt
