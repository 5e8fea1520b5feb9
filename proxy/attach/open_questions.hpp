#pragma once

#include <map>

#include "proxy/gate/embedder.hpp"
#include "proxy/io/frame_channel.hpp"
#include "proxy/io/timer.hpp"

namespace srt {

// The messages on one channel that await their answers.
class OpenQuestions {
 public:
  OpenQuestions(Loop& loop, FrameChannel& channel) : loop_(loop), channel_(channel) {}

  // Sends `message` with an id of its own. The answer is "failed" unless one comes in time. If it does not, or the task
  // is cancelled, the message is withdrawn.
  template <class Message>
  Task<control::Answer> ask(Message message, Duration patience, BodySource* body = nullptr) {
    Pending pending(*this);
    message.id = pending.id;
    channel_.send(control::encode(message));
    co_await race(loop_, await_answer(pending, patience), supply_body(pending, body));
    control::Answer answer = pending.answer.value_or(control::Answer());
    pending.is_settled = answer.id == pending.id;
    co_return answer;
  }

  void take(control::Read read);
  void take(control::Answer answer);
  void end();  // No more answers will come.

 private:
  class Pending {
   public:
    explicit Pending(OpenQuestions& owner) : id(++owner.last_id_), owner_(owner) { owner_.pending_[id] = this; }
    ~Pending();

    const std::uint64_t id;
    std::optional<control::Answer> answer;
    std::size_t pieces_wanted = 0;
    bool is_settled = false;
    Event changed;

   private:
    OpenQuestions& owner_;
  };

  Task<> await_answer(Pending& pending, Duration patience);
  // Finishes only if the body cannot be read.
  Task<> supply_body(Pending& pending, BodySource* body);

  Loop& loop_;
  FrameChannel& channel_;
  std::map<std::uint64_t, Pending*> pending_;
  std::uint64_t last_id_ = 0;
  bool ended_ = false;
};

}  // namespace srt
