#include "proxy/os/poller.hpp"

#include <sys/epoll.h>

#include <array>
#include <cerrno>
#include <utility>

namespace srt {
namespace {

constexpr int max_batch = 256;

std::uint32_t events_for(Poller::Interest interest) {
  constexpr std::uint32_t input = EPOLLIN | EPOLLRDHUP | EPOLLPRI | EPOLLET;
  switch (interest) {
    case Poller::Interest::input: return input;
    case Poller::Interest::input_and_output: return input | EPOLLOUT;
    case Poller::Interest::shared_input: return EPOLLIN | EPOLLET | EPOLLEXCLUSIVE;
    case Poller::Interest::lasting_input: return EPOLLIN;
  }
  std::unreachable();
}

}  // namespace

Poller::Poller() : epoll_(::epoll_create1(EPOLL_CLOEXEC)) {}

bool Poller::add(int fd, Interest interest, Watcher& watcher) {
  if (fd < 0) return false;
  if (std::cmp_less_equal(slots_.size(), fd)) slots_.resize(fd + 1);
  slots_[fd] = {&watcher, slots_[fd].generation + 1};
  // One that was closed while a copy stayed open is still in the set.
  return control(EPOLL_CTL_ADD, fd, interest) || (errno == EEXIST && modify(fd, interest));
}

bool Poller::modify(int fd, Interest interest) {
  if (interest != Interest::shared_input) return control(EPOLL_CTL_MOD, fd, interest);
  control(EPOLL_CTL_DEL, fd, interest);
  return control(EPOLL_CTL_ADD, fd, interest);
}

void Poller::forget(int fd, Interest interest) {
  slots_[fd].watcher = nullptr;
  if (interest == Interest::shared_input) control(EPOLL_CTL_DEL, fd, interest);
}

bool Poller::control(int operation, int fd, Interest interest) {
  epoll_event event{.events = events_for(interest), .data = {.u64 = std::uint64_t{slots_[fd].generation} << 32 | fd}};
  return ::epoll_ctl(epoll_.get(), operation, fd, &event) == 0;
}

void Poller::wait(int milliseconds) {
  // Successive batches go round those that are ready, so one round overlooks none.
  std::size_t seen = 0;
  while (report_batch(seen == 0 ? milliseconds : 0) == max_batch && seen < slots_.size()) seen += max_batch;
}

int Poller::report_batch(int milliseconds) {
  std::array<epoll_event, max_batch> events;
  const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), milliseconds);
  for (int index = 0; index < count; ++index) {
    const std::uint64_t tag = events[index].data.u64;
    const Slot& slot = slots_[static_cast<std::uint32_t>(tag)];
    if (slot.watcher == nullptr || slot.generation != tag >> 32) continue;
    const auto has = [&](std::uint32_t bits) { return (events[index].events & bits) != 0; };
    slot.watcher->on_ready({has(EPOLLIN), has(EPOLLOUT), has(EPOLLPRI), has(EPOLLRDHUP), has(EPOLLERR | EPOLLHUP)});
  }
  return count;
}

}  // namespace srt
