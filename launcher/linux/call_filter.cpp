#include "launcher/linux/call_filter.hpp"

#include <seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <map>
#include <utility>

namespace srt::launcher {
namespace {

constexpr std::uint32_t first_x32_call = 1U << 30;
constexpr std::uint32_t skipped_call = ~0U;  // What a tracer puts in the place of a call.

// Keeps a signal from interrupting a call that the broker has received. It came with Linux 5.19.
constexpr unsigned wait_killable = 1U << 5;

constexpr sock_filter end_with(std::uint32_t action) { return BPF_STMT(BPF_RET | BPF_K, action); }

constexpr sock_filter load_word(std::size_t offset) {
  return BPF_STMT(BPF_LD | BPF_W | BPF_ABS, static_cast<std::uint32_t>(offset));
}

constexpr sock_filter load_argument(int index) {
  constexpr std::size_t low_half = std::endian::native == std::endian::big ? 4 : 0;
  return load_word(offsetof(seccomp_data, args) + (index * sizeof(std::uint64_t)) + low_half);
}

// For the rules of one call.
CallFilter steps_for(std::span<const CallRule> rules) {
  CallFilter steps;
  int loaded = -1;
  for (const auto& [call, action, when] : rules) {
    if (!when) {
      steps.push_back(end_with(action));
      return steps;
    }
    if (std::exchange(loaded, when->index) != when->index) steps.push_back(load_argument(when->index));
    if (when->mask != ~0U) {
      steps.push_back(BPF_STMT(BPF_ALU | BPF_AND | BPF_K, when->mask));
      loaded = -1;
    }
    steps.push_back(BPF_JUMP(BPF_JMP | std::to_underlying(when->relation) | BPF_K, when->value, 0, 1));
    steps.push_back(end_with(action));
  }
  steps.push_back(end_with(SECCOMP_RET_ALLOW));
  return steps;
}

// The calls from this number up to the next range's.
struct CallRange {
  std::uint32_t first;
  CallFilter steps;
};

std::vector<CallRange> ranges_for(std::vector<CallRule> rules) {
  std::ranges::sort(rules, {}, &CallRule::action);  // A refusal has a lower number than a notification.
  std::map<std::uint32_t, std::vector<CallRule>> starts{
      {0, {}}, {first_x32_call, {{.action = SECCOMP_RET_KILL_PROCESS}}}, {skipped_call, {}}};
  for (const CallRule& rule : rules) {
    if (rule.call < 0) continue;
    starts[rule.call].push_back(rule);
    if (rule.call != unknown_calls) starts.try_emplace(rule.call + 1);
  }
  std::vector<CallRange> ranges;
  const auto is_same = [](sock_filter one, sock_filter other) { return one.code == other.code && one.k == other.k; };
  for (const auto& [first, its_rules] : starts) {
    CallFilter steps = steps_for(its_rules);
    if (ranges.empty() || !std::ranges::equal(ranges.back().steps, steps, is_same))
      ranges.push_back({first, std::move(steps)});
  }
  return ranges;
}

// The kernel tries a new filter on every call number, so a list in the place of this tree would cost each launch
// 0.3 ms. False if a jump does not fit in its byte.
bool append_search(CallFilter& filter, std::span<const CallRange> ranges) {
  if (ranges.size() == 1) {
    std::ranges::copy(ranges.front().steps, std::back_inserter(filter));
    return true;
  }
  const std::size_t half = ranges.size() / 2;
  const std::size_t jump = filter.size();
  filter.push_back(BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, ranges[half].first, 0, 0));
  if (!append_search(filter, ranges.first(half))) return false;
  const std::size_t distance = filter.size() - jump - 1;
  filter[jump].jt = static_cast<std::uint8_t>(distance);
  return std::in_range<std::uint8_t>(distance) && append_search(filter, ranges.subspan(half));
}

int install_filter(std::span<sock_filter> filter, unsigned flags) {
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  return static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program));
}

}  // namespace

Result<CallFilter> compile_filter(std::vector<CallRule> rules) {
  if (std::ranges::any_of(rules, [](const CallRule& rule) { return rule.call > unknown_calls; }))
    return fail("the seccomp filter has a rule for a call beyond the last known one");
  // Another ABI numbers its calls differently, and would slip past every rule.
  CallFilter filter{load_word(offsetof(seccomp_data, arch)),
                    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, seccomp_arch_native(), 1, 0),
                    end_with(SECCOMP_RET_KILL_PROCESS), load_word(offsetof(seccomp_data, nr))};
  if (!append_search(filter, ranges_for(std::move(rules)))) return fail("the seccomp filter has too many rules");
  return filter;
}

bool apply_filter(std::span<sock_filter> filter) { return install_filter(filter, 0) == 0; }

// A kernel that lacks wait_killable is too old for the broker to make calls, and can still have them reported.
int apply_filter_with_listener(std::span<sock_filter> filter) {
  const int listener = install_filter(filter, SECCOMP_FILTER_FLAG_NEW_LISTENER | wait_killable);
  return listener < 0 && errno == EINVAL ? install_filter(filter, SECCOMP_FILTER_FLAG_NEW_LISTENER) : listener;
}

}  // namespace srt::launcher
