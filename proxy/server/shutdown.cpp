#include "proxy/server/shutdown.hpp"

#include <unistd.h>

#include "proxy/io/descriptor.hpp"

namespace srt {
namespace {

Task<std::string> end_of_lifeline(Loop& loop, Fd fd) {
  std::ignore = set_nonblocking(fd.get());
  Descriptor lifeline(loop, std::move(fd));
  while (true) {
    while (!lifeline.take_read_turn()) co_await next(lifeline.changed());
    const auto count = ::read(lifeline.fd(), loop.scratch().data(), loop.scratch().size());
    if (count == 0 || (count < 0 && errno != EAGAIN)) co_return "the lifeline ended";
    if (count < 0) lifeline.read_blocked();
  }
}

}  // namespace

Task<> Shutdown::begin_after(Task<std::string> cause) {
  std::string why = co_await std::move(cause);
  begin(std::move(why));
}

Task<> Shutdown::begin_on_sigterm() {
  co_await terminate_.arrival();
  begin("SIGTERM");
}

Task<> Shutdown::begin_at_end_of(Fd lifeline) { return begin_after(end_of_lifeline(loop_, std::move(lifeline))); }

Task<std::string> Shutdown::beginning() {
  while (!why_) co_await next(changed_);
  co_return *why_;
}

void Shutdown::begin(std::string why) {
  if (!why_) why_ = std::move(why);
  changed_.notify();
}

}  // namespace srt
