#include "launcher/linux/deadline.hpp"

namespace srt::launcher {

bool Deadline::poll(std::span<pollfd> watched) const {
  using namespace std::chrono;
  for (;;) {
    const auto left = end_ ? ceil<milliseconds>(*end_ - steady_clock::now()).count() : -1;
    if (end_ && left <= 0) return false;
    if (::poll(watched.data(), watched.size(), static_cast<int>(left)) > 0) return true;
  }
}

}  // namespace srt::launcher
