#pragma once

#include "proxy/io/handle.hpp"
#include "proxy/io/loop.hpp"

namespace srt {

// Catches a signal for as long as it exists.
class Signal {
 public:
  Signal(Loop& loop, int number) : handle_(make_handle(uv_signal_init, loop.uv(), this)) {
    if (!handle_) return;  // The signal keeps its default action.
    uv_signal_start(handle_.get(), [](uv_signal_t* handle, int) { owner_of<Signal>(handle).on_signal(); }, number);
  }

  Task<> arrival() {
    while (!std::exchange(pending_, false)) co_await next(arrived_);
  }

 private:
  void on_signal() {
    pending_ = true;
    arrived_.notify();
  }

  Handle<uv_signal_t> handle_;
  Event arrived_;
  bool pending_ = false;
};

}  // namespace srt
