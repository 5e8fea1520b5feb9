#pragma once

#include <map>

#include "control/embedder_messages.hpp"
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
  Task<control::Answer> ask(Message message, Duration patience) {
    Pending pending(*this);
    message.id = pending.id;
    channel_.send(control::encode(message));
    Timer deadline(loop_, patience);
    while (!pending.answer && !ended_ && !deadline.expired()) co_await any_of(pending.answered, deadline);
    co_return pending.answer.value_or(control::Answer());
  }

  void take(control::Answer answer);
  void end();  // No more answers will come.

 private:
  class Pending {
   public:
    explicit Pending(OpenQuestions& owner) : id(++owner.last_id_), owner_(owner) { owner_.pending_[id] = this; }
    ~Pending();

    const std::uint64_t id;
    std::optional<control::Answer> answer;
    Event answered;

   private:
    OpenQuestions& owner_;
  };

  Loop& loop_;
  FrameChannel& channel_;
  std::map<std::uint64_t, Pending*> pending_;
  std::uint64_t last_id_ = 0;
  bool ended_ = false;
};

}  // namespace srt
