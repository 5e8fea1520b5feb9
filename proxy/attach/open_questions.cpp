#include "proxy/attach/open_questions.hpp"

namespace srt {

OpenQuestions::Pending::~Pending() {
  owner_.pending_.erase(id);
  if (!answer) owner_.channel_.send(control::encode(control::Withdrawn{id}));
}

void OpenQuestions::take(control::Answer answer) {
  const auto found = pending_.find(answer.id);
  if (found == pending_.end() || found->second->answer) return;
  found->second->answer = std::move(answer);
  found->second->answered.notify();
}

void OpenQuestions::end() {
  ended_ = true;
  for (const auto& [id, pending] : pending_) pending->answered.notify();
}

}  // namespace srt
