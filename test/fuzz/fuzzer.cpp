// libFuzzer's way in. SRT_FUZZ_TARGET names the target.
#include <algorithm>
#include <cstdint>

#include "test/fuzz/targets.hpp"

namespace {

const srt::fuzz::Target& chosen_target() {
  const char* name = std::getenv("SRT_FUZZ_TARGET");
  const auto all = srt::fuzz::targets();
  const auto found = std::ranges::find(all, name != nullptr ? name : "", &srt::fuzz::Target::name);
  srt::fuzz::expect(found != all.end());
  return *found;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  static const srt::fuzz::Target& target = chosen_target();
  target.run({reinterpret_cast<const char*>(bytes), size});
  return 0;
}
