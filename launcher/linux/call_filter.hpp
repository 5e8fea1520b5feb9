#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/error.hpp"

// One seccomp filter holds both the refusals and what goes to the broker. libseccomp only names the calls: it cannot
// install a filter without allocating, or ask for wait_killable, and its compiler would cost each launch 3%.
namespace srt::launcher {

// Of an argument's lower half, since the kernel ignores the rest of an int.
struct ArgumentTest {
  enum class Relation : std::uint8_t { equals = BPF_JEQ, exceeds = BPF_JGT, has_any_of = BPF_JSET };

  int index;
  Relation relation;
  std::uint32_t value;
  std::uint32_t mask = ~0U;
};

constexpr ArgumentTest argument_is(int index, std::uint32_t value, std::uint32_t mask = ~0U) {
  return {index, ArgumentTest::Relation::equals, value, mask};
}
constexpr ArgumentTest argument_exceeds(int index, std::uint32_t value) {
  return {index, ArgumentTest::Relation::exceeds, value};
}
constexpr ArgumentTest argument_has_any_of(int index, std::uint32_t bits) {
  return {index, ArgumentTest::Relation::has_any_of, bits};
}

inline constexpr int last_known_call = 471;
inline constexpr int unknown_calls = last_known_call + 1;  // In a rule, it stands for every later number too.

struct CallRule {
  int call;              // Negative if this architecture lacks it.
  std::uint32_t action;  // SECCOMP_RET_*
  std::optional<ArgumentTest> when;
};

constexpr CallRule refuse_call(int call, int error, std::optional<ArgumentTest> when = {}) {
  return {call, SECCOMP_RET_ERRNO | error, when};
}

using CallFilter = std::vector<sock_filter>;

// Where several rules match, a refusal wins. A call that none matches passes, and one of another ABI kills the process.
[[nodiscard]] Result<CallFilter> compile_filter(std::vector<CallRule> rules);

// These two install it in this process, allocate nothing, and leave errno set on failure.
[[nodiscard]] bool apply_filter(std::span<sock_filter> filter);
[[nodiscard]] int apply_filter_with_listener(std::span<sock_filter> filter);  // Returns the listener, or -1.

}  // namespace srt::launcher
