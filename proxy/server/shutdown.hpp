#pragma once

#include <unistd.h>

#include <csignal>
#include <optional>
#include <string>

#include "proxy/io/descriptor.hpp"
#include "proxy/io/signal.hpp"

namespace srt {

// Whether the process is to stop, and why. Of several causes the first counts.
class Shutdown {
 public:
  explicit Shutdown(Loop& loop) : loop_(loop), terminate_(loop, SIGTERM) { begin_after(sigterm()); }

  // `cause` finishes with the words for it.
  void begin_after(Task<std::string> cause) { causes_.spawn(watch(std::move(cause))); }
  void begin_at_end_of(Fd lifeline) { begin_after(end_of(std::move(lifeline))); }

  [[nodiscard]] bool begun() const { return why_.has_value(); }
  Task<std::string> beginning() {
    while (!why_) co_await next(causes_.one_finished());
    co_return *why_;
  }

 private:
  Task<> watch(Task<std::string> cause) {
    std::string why = co_await std::move(cause);
    if (!why_) why_ = std::move(why);
  }

  Task<std::string> sigterm() {
    co_await terminate_.arrival();
    co_return "SIGTERM";
  }

  Task<std::string> end_of(Fd fd) {
    std::ignore = set_nonblocking(fd.get());
    Descriptor lifeline(loop_, std::move(fd));
    while (true) {
      while (!lifeline.take_read_turn()) co_await next(lifeline.changed());
      const auto count = ::read(lifeline.fd(), loop_.scratch().data(), loop_.scratch().size());
      if (count == 0 || (count < 0 && errno != EAGAIN)) co_return "the lifeline ended";
      if (count < 0) lifeline.read_blocked();
    }
  }

  Loop& loop_;
  Signal terminate_;
  std::optional<std::string> why_;
  JobSet causes_{loop_};
};

}  // namespace srt
