#pragma once

#include "control/embedder_messages.hpp"
#include "policy/host.hpp"
#include "proxy/io/loop.hpp"
#include "proxy/io/task.hpp"

namespace srt {

// The body of a request that is in question. What is read of it is still forwarded.
class BodySource {
 public:
  // Some of what follows `offset`, or nothing at the end. After a failure the request must be refused.
  virtual Task<Result<std::string>> read(std::size_t offset) = 0;

 protected:
  ~BodySource() = default;
};

// The program that embeds us, as the gate knows it.
class Embedder {
 public:
  virtual ~Embedder() = default;

  [[nodiscard]] virtual bool answers(Question::Kind kind) const = 0;
  // Whether it has allowed this for that command alone.
  [[nodiscard]] virtual bool lists(const std::string& command_id, const Destination& destination) const = 0;
  // Fails unless an answer comes in time. Cancelling it withdraws the question. `body` may be null.
  virtual Task<control::Answer> ask(control::Ask question, Duration patience, BodySource* body) = 0;
  virtual void tell(const control::Response& response) = 0;
};

// An embedder's answer. If that asks for the response, it is told exactly once, if only that there was none.
class Ruling {
 public:
  Ruling(Embedder& embedder, control::Answer answer) : embedder_(embedder), answer_(std::move(answer)) {}
  Ruling(const Ruling&) = delete;
  Ruling& operator=(const Ruling&) = delete;
  ~Ruling() {
    unless_out_of_memory([&] { tell_of_response(0, {}); });
  }

  [[nodiscard]] const control::Answer& answer() const { return answer_; }

  void tell_of_response(int status, const Fields& headers) {
    if (std::exchange(answer_.wants_response, false)) embedder_.tell({answer_.id, status, headers});
  }

 private:
  Embedder& embedder_;
  control::Answer answer_;
};

}  // namespace srt
