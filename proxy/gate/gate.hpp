#pragma once

#include "policy/host.hpp"
#include "proxy/gate/attempt.hpp"
#include "proxy/io/limits.hpp"
#include "proxy/io/loop.hpp"
#include "proxy/io/task.hpp"

namespace srt {

// Finishes, with a refusal, when the client of a socket or a channel has gone.
template <class Outcome>
Task<Outcome> departure_of(auto& peer) {
  while (peer.can_send()) co_await next(peer.changed());
  co_return refuse(Cause::client_left, "the client left");
}

// Admits a destination or refuses it, whichever way the client came in. It belongs to one worker.
class Gate {
 public:
  // `embedder` may be null.
  Gate(Loop& loop, Machine& machine, Embedder* embedder) : loop_(loop), machine_(machine), embedder_(embedder) {}

  // Of what the attempt's record is aimed at.
  [[nodiscard]] OrRefusal<> judge(Attempt& attempt, Sight sight) const;
  // Whether bytes that we cannot read may pass at all.
  [[nodiscard]] OrRefusal<> judge_opacity(const Attempt& attempt) const;
  // Both, for a tunnel in which nothing can be read.
  [[nodiscard]] OrRefusal<> judge_as_opaque(Attempt& attempt) const;
  // The first, and the second too unless the tunnel's TLS is to be terminated.
  [[nodiscard]] OrRefusal<> judge_connect(Attempt& attempt) const;
  [[nodiscard]] bool filters_requests() const {
    return embedder_ != nullptr && embedder_->answers(Question::Kind::request);
  }
  // Refuses until the embedder, if it filters requests, has approved this one.
  [[nodiscard]] OrRefusal<> judge_by_filter(const Attempt& attempt) const;
  // Of a TLS hello in an opaque tunnel. With no `name`, the hello is malformed. A refusal has been recorded.
  [[nodiscard]] OrRefusal<> judge_server_name(Attempt& tunnel, std::optional<std::string_view> name) const;

  // `judged` is what `judgement` has just given. While that is a refusal whose question the embedder answers, this
  // calls it again. If `peer` leaves, the question is withdrawn.
  Task<OrRefusal<>> appeal(Attempt& attempt, auto& peer, OrRefusal<> judged, auto judgement,
                           BodySource* body = nullptr) const {
    while (!judged && can_ask(attempt, judged.error())) {
      judged = co_await race(loop_, departure_of<OrRefusal<>>(peer), ask(attempt, judged.error(), body));
      if (judged) judged = judgement();
    }
    co_return judged;
  }
  Task<OrRefusal<>> settle(Attempt& attempt, auto& peer, auto judgement) const {
    return appeal(attempt, peer, judgement(), judgement);
  }

  // Records that it is under way, and to which address if one was dialled.
  // If settings that have come meanwhile refuse it, its client is cut off and nothing may be sent.
  [[nodiscard]] OrRefusal<> let_through(Attempt& attempt, Sight sight, std::optional<Endpoint> address) const;
  // Cuts the client off, and records why, if its present policy refuses anything that it has under way.
  void review(Client& client) const;

 private:
  [[nodiscard]] Decision decide(const NetworkPolicy& policy, const Attempt& attempt, std::string_view host, Sight sight,
                                const Answers& answers = {}) const;
  [[nodiscard]] bool is_approved_already(const Attempt& attempt, std::string_view host) const;
  [[nodiscard]] bool can_ask(const Attempt& attempt, const Refusal& refusal) const;
  Task<OrRefusal<>> ask(Attempt& attempt, Refusal refusal, BodySource* body) const;
  [[nodiscard]] OrRefusal<> cut_unless_allowed(Attempt& attempt) const;
  [[nodiscard]] OrRefusal<> judge_again(const NetworkPolicy& policy, const Attempt& attempt) const;
  [[nodiscard]] OrRefusal<> judge_other_name(Attempt& tunnel, std::string_view name, bool judges_names) const;

  Loop& loop_;
  Machine& machine_;
  Embedder* embedder_;
};

// Whether the names in a tunnel's TLS hellos must be allowed too.
[[nodiscard]] bool judges_server_names(const NetworkPolicy& policy, const Destination& tunnel);

}  // namespace srt
