#include "proxy/request/pipeline.hpp"

#include "proxy/request/early_body.hpp"

namespace srt {

Task<Disposition> Pipeline::run(Request& request) {
  OrRefusal<Disposition> outcome = co_await pass(request);
  if (request.channel->was_reset_for_error())
    request.attempt.record.finish({Cause::unparsable, std::string(request.channel->error().what)});
  if (!outcome) {
    Refusal& refusal = outcome.error();
    const bool origin_failed = refusal.cause == Cause::tls_failed || refusal.cause == Cause::bad_response;
    if (origin_failed && request.has_own_parent()) refusal.cause = Cause::parent_unavailable;
    request.attempt.sight.reset();
    co_return co_await responder_.refuse(request.attempt.record, std::move(refusal), request.head, *request.channel);
  }
  if (request.channel->overflowed()) request.attempt.record.finish(out_of_buffers());
  if (*outcome == Disposition::tunnel) {
    request.attempt.passes_unread = true;
    gate_.review(request.attempt.client());  // A reload may have come before the switch.
  }
  co_return *outcome;
}

// A phase that may wait is entered only if it has work, since entering it costs a coroutine frame.
Task<OrRefusal<Disposition>> Pipeline::pass(Request& request) {
  OrRefusal<> passed;
  EarlyBody body(request, loop_, limits_.stall);
  for (const JudgingPhase& phase : judging_phases) {
    const auto judgement = [&] { return phase.run(request, gate_); };
    passed = judgement();
    if (!passed) passed = co_await gate_.appeal(request.attempt, *request.channel, std::move(passed), judgement, &body);
    if (!passed) co_return failure_of(passed);
  }
  passed = charge(request, loop_.now());
  if (passed && request.attempt.decider) passed = co_await consult_decider(request, loop_, limits_.stall);
  if (passed) passed = edit(request);
  if (passed) passed = add_origin_certificate(request);
  if (passed && needs_credentials(request)) passed = co_await add_credentials(request, loop_, limits_.stall);
  if (!passed) co_return failure_of(passed);
  co_return co_await forwarder_.forward(request);
}

}  // namespace srt
