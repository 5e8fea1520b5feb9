#include "launcher/supervisor/forgetting.hpp"

#include <alloca.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>

namespace srt::launcher {
namespace {

// Up to the gap below the stack. The nearest page is spared, since our own calls use it.
[[gnu::noinline]] void discard_far_stack(std::size_t page_size) {
  char* const frame = static_cast<char*>(__builtin_frame_address(0));
  char* page = frame - reinterpret_cast<std::uintptr_t>(frame) % page_size - 2 * page_size;
  while (madvise(page, page_size, MADV_DONTNEED) == 0) page -= page_size;
}

[[gnu::noinline]] void wipe_near_stack(std::size_t size) { explicit_bzero(alloca(size), size); }

}  // namespace

void wipe_unused_stack() {
  const std::size_t page_size = getpagesize();
  discard_far_stack(page_size);
  wipe_near_stack(3 * page_size);
}

void forget_secrets(Launch& launch) {
  for (char** variable = environ; *variable != nullptr; ++variable) explicit_bzero(*variable, std::strlen(*variable));
  launch.plan.proxy = {.starts_at_once = launch.plan.proxy.starts_at_once};
  // Copies, because the spare room of a string or a vector may still hold what was there before.
  launch = {.plan = launch.plan, .command = launch.command};
}

}  // namespace srt::launcher
