#include "proxy/os/pipe_pool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

namespace srt {

constexpr std::size_t max_idle_pipes = 4;

long PipePool::Pipe::fill_from(int socket) {
  const long count = ::splice(socket, nullptr, write_end.get(), nullptr, pipe_size, SPLICE_F_MOVE | SPLICE_F_NONBLOCK);
  if (count > 0) filled += count;
  return count;
}

long PipePool::Pipe::empty_into(int socket) {
  const long count = ::splice(read_end.get(), nullptr, socket, nullptr, filled, SPLICE_F_MOVE | SPLICE_F_NONBLOCK);
  if (count > 0) filled -= count;
  return count;
}

PipePool::Loan PipePool::borrow() {
  if (idle_.empty()) {
    std::array<int, 2> ends{};
    if (lent_ >= limit_ || ::pipe2(ends.data(), O_NONBLOCK | O_CLOEXEC) != 0) return nullptr;
    ::fcntl(ends[0], F_SETPIPE_SZ, pipe_size);  // Past the user's quota it stays small, and still works.
    idle_.push_back(std::make_unique<Pipe>(Fd(ends[0]), Fd(ends[1])));
  }
  Loan loan(idle_.back().release(), GiveBack{this});
  idle_.pop_back();
  ++lent_;
  return loan;
}

void PipePool::GiveBack::operator()(Pipe* pipe) const {
  std::unique_ptr<Pipe> owned(pipe);
  --pool->lent_;
  // Bytes left in it belong to another connection.
  if (pipe->filled == 0 && pool->idle_.size() < max_idle_pipes) pool->idle_.push_back(std::move(owned));
}

}  // namespace srt
