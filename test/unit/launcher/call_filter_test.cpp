#include "launcher/linux/call_filter.hpp"

#include <doctest/doctest.h>
#include <seccomp.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <set>

#include "launcher/linux/broker/calls.hpp"
#include "launcher/linux/sandbox/refusals.hpp"

namespace srt::launcher {
namespace {

// As the kernel runs it.
std::uint32_t run_filter(const CallFilter& filter, const seccomp_data& call) {
  std::uint32_t word = 0;
  for (std::size_t at = 0;; ++at) {
    const auto& [code, if_true, if_false, k] = filter.at(at);
    switch (code) {
      case BPF_RET | BPF_K: return k;
      case BPF_LD | BPF_W | BPF_ABS: std::memcpy(&word, reinterpret_cast<const char*>(&call) + k, sizeof word); break;
      case BPF_ALU | BPF_AND | BPF_K: word &= k; break;
      case BPF_JMP | BPF_JEQ | BPF_K: at += word == k ? if_true : if_false; break;
      case BPF_JMP | BPF_JGE | BPF_K: at += word >= k ? if_true : if_false; break;
      case BPF_JMP | BPF_JGT | BPF_K: at += word > k ? if_true : if_false; break;
      case BPF_JMP | BPF_JSET | BPF_K: at += (word & k) != 0 ? if_true : if_false; break;
      default: FAIL("unknown instruction ", code);
    }
  }
}

bool rule_matches(const CallRule& rule, const seccomp_data& call) {
  if (rule.call != std::min(call.nr, unknown_calls)) return false;
  if (!rule.when) return true;
  const auto& [index, relation, value, mask] = *rule.when;
  const auto word = static_cast<std::uint32_t>(call.args[index]) & mask;
  if (relation == ArgumentTest::Relation::equals) return word == value;
  return relation == ArgumentTest::Relation::exceeds ? word > value : (word & value) != 0;
}

std::uint32_t strictest_action(const std::vector<CallRule>& rules, const seccomp_data& call) {
  std::uint32_t action = SECCOMP_RET_ALLOW;
  for (const CallRule& rule : rules) {
    if (rule_matches(rule, call)) action = std::min(action, rule.action);
  }
  return action;
}

// With each argument that a rule tests on either side of the test, and with its upper half set.
std::vector<seccomp_data> calls_around(const std::vector<CallRule>& rules, int number) {
  std::vector<seccomp_data> calls{{number, seccomp_arch_native()}};
  std::set<int> indices;
  std::set<std::uint64_t> values;
  for (const auto& [call, action, when] : rules) {
    if (call != number || !when) continue;
    indices.insert(when->index);
    values.insert({when->value - 1, when->value, when->value + 1, when->value | ~when->mask, ~when->value,
                   when->value | (1ULL << 32)});
  }
  for (const int index : indices) {
    for (seccomp_data call : std::vector(calls)) {
      for (const std::uint64_t value : values) {
        call.args[index] = value;
        calls.push_back(call);
      }
    }
  }
  return calls;
}

TEST_CASE("the filter of every kind of sandbox does what its rules say") {
  for (unsigned kind = 0; kind < 32; ++kind) {
    const auto has = [kind](unsigned bit) { return ((kind >> bit) & 1) != 0; };
    std::vector<CallRule> rules = has(4) ? notifications({has(0), !has(3)}) : std::vector<CallRule>();
    std::ranges::copy(refusals({has(0), has(1), has(2), has(3)}), std::back_inserter(rules));
    const auto filter = compile_filter(rules);
    REQUIRE(filter);
    for (int number = 0; number < unknown_calls + 100; ++number) {
      INFO("kind ", kind, ", call ", number);
      REQUIRE(std::ranges::all_of(calls_around(rules, number), [&](const seccomp_data& call) {
        return run_filter(*filter, call) == strictest_action(rules, call);
      }));
    }
  }
}

TEST_CASE("a refusal wins over a notification, whichever comes first") {
  std::vector<CallRule> rules{{7, SECCOMP_RET_USER_NOTIF}, refuse_call(7, EPERM, argument_is(0, 1))};
  for (int turn = 0; turn < 2; ++turn, std::ranges::reverse(rules)) {
    const CallFilter filter = compile_filter(rules).value();
    CHECK(run_filter(filter, {7, seccomp_arch_native(), 0, {1}}) == (SECCOMP_RET_ERRNO | EPERM));
    CHECK(run_filter(filter, {7, seccomp_arch_native(), 0, {2}}) == SECCOMP_RET_USER_NOTIF);
  }
}

TEST_CASE("a call of another ABI kills, and one that a tracer has skipped does not") {
  const CallFilter filter = compile_filter(refusals({.bypass_broker = false})).value();
  CHECK(run_filter(filter, {39, seccomp_arch_native() ^ 1}) == SECCOMP_RET_KILL_PROCESS);
  CHECK(run_filter(filter, {(1 << 30) | 39, seccomp_arch_native()}) == SECCOMP_RET_KILL_PROCESS);
  CHECK(run_filter(filter, {-2, seccomp_arch_native()}) == SECCOMP_RET_KILL_PROCESS);
  CHECK(run_filter(filter, {-1, seccomp_arch_native()}) == SECCOMP_RET_ALLOW);
}

TEST_CASE("rules that a filter cannot hold give none") {
  CHECK_FALSE(compile_filter({refuse_call(unknown_calls + 1, EPERM)}));
  std::vector<CallRule> rules(200);
  for (std::uint32_t value = 0; CallRule & rule : rules) rule = refuse_call(0, EPERM, argument_is(0, value++));
  CHECK_FALSE(compile_filter(rules));
}

}  // namespace
}  // namespace srt::launcher
