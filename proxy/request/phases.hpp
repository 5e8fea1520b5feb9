#pragma once

#include <array>

#include "proxy/gate/gate.hpp"
#include "proxy/request/decider_link.hpp"
#include "proxy/request/request.hpp"

// The phases that a request goes through before it is forwarded, in order. Pipeline runs them.
namespace srt {

// Check. Inside a tunnel the destination is the tunnel's, whatever the request says.
[[nodiscard]] OrRefusal<> read_target(Request& request, const Gate& gate);
[[nodiscard]] OrRefusal<http::Target> read_connect_target(const http::Head& head, const Dialect& dialect);
// The target's shape, every name that the request gives its destination, the method, and what it expects of us.
[[nodiscard]] OrRefusal<> check(Request& request);

// Rules. They judge the path that the client sent, which is then settled as the origin will get it.
[[nodiscard]] OrRefusal<> apply_rules(Request& request);

// These do no I/O, so `explain` runs them too. One is run again when its question has been answered.
struct JudgingPhase {
  std::string_view name;
  OrRefusal<> (*run)(Request& request, const Gate& gate);
};

inline constexpr auto judging_phases = std::to_array<JudgingPhase>({
    {"target", read_target},
    {"gate", [](Request& request, const Gate& gate) { return gate.judge(request.attempt, Sight::requests); }},
    {"check", [](Request& request, const Gate&) { return check(request); }},
    {"rules", [](Request& request, const Gate&) { return apply_rules(request); }},
    {"filter", [](Request& request, const Gate& gate) { return gate.judge_by_filter(request.attempt); }},
});

// Budget. The head counts as an upload. A body is charged as it passes, and refused now if it is known not to fit.
[[nodiscard]] OrRefusal<> charge(Request& request, Duration now);
[[nodiscard]] OrRefusal<> check_body_size(const WorkloadLimits& limits, std::uint64_t size);

// Decider. It is shown the body if it wants that. Anything but a timely allow refuses.
Task<OrRefusal<>> consult_decider(Request& request, Loop& loop, Duration stall);

// Edit. The head is then in origin form, with Host first and with the changes of a decider or a filter.
[[nodiscard]] OrRefusal<> edit(Request& request);

// Credentials. Puts the real values in, and sets the filters so that the rest of the body gets them too and the
// response does not bring them back.
[[nodiscard]] inline bool needs_credentials(const Request& request) {
  return request.verdict.credential || request.attempt.has_secret_for(request.destination());
}
[[nodiscard]] OrRefusal<> add_origin_certificate(Request& request);
Task<OrRefusal<>> add_credentials(Request& request, Loop& loop, Duration stall);

}  // namespace srt
