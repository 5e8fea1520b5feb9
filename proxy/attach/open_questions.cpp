#include "proxy/attach/open_questions.hpp"

namespace srt {

OpenQuestions::Pending::~Pending() {
  owner_.pending_.erase(id);
  if (!is_settled) unless_out_of_memory([&] { owner_.channel_.send(control::encode(control::Withdrawn{id})); });
}

Task<> OpenQuestions::await_answer(Pending& pending, Duration patience) {
  Timer deadline(loop_, patience);
  while (!pending.answer && !ended_ && !deadline.expired()) co_await any_of(pending.changed, deadline);
}

Task<> OpenQuestions::supply_body(Pending& pending, BodySource* body) {
  for (std::size_t offset = 0; true; --pending.pieces_wanted) {
    while (pending.pieces_wanted == 0) co_await next(pending.changed);
    Result<std::string> piece;
    if (body != nullptr) piece = co_await body->read(offset);
    if (!piece) {
      pending.answer = {.reason = piece.error().message};  // It prevails over one that has just come.
      co_return;
    }
    offset += piece->size();
    channel_.send(control::encode(control::Piece{pending.id, std::move(*piece)}));
  }
}

void OpenQuestions::take(control::Read read) {
  const auto found = pending_.find(read.id);
  if (found == pending_.end()) return;
  ++found->second->pieces_wanted;
  found->second->changed.notify();
}

void OpenQuestions::take(control::Answer answer) {
  const auto found = pending_.find(answer.id);
  if (found == pending_.end() || found->second->answer) return;
  found->second->answer = std::move(answer);
  found->second->changed.notify();
}

void OpenQuestions::end() {
  ended_ = true;
  for (const auto& [id, pending] : pending_) pending->changed.notify();
}

}  // namespace srt
