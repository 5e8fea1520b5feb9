#pragma once

#include "control/embedder_messages.hpp"
#include "policy/host.hpp"
#include "proxy/io/limits.hpp"
#include "proxy/io/task.hpp"

namespace srt {

// The program that embeds us, as the gate knows it.
class Embedder {
 public:
  virtual ~Embedder() = default;

  [[nodiscard]] virtual bool answers(Question::Kind kind) const = 0;
  // Whether it has allowed this for that command alone.
  [[nodiscard]] virtual bool lists(const std::string& command_id, const Destination& destination) const = 0;
  // Fails unless an answer comes in time. Cancelling it withdraws the question.
  virtual Task<control::Answer> ask(control::Ask question, Duration patience) = 0;
};

}  // namespace srt
