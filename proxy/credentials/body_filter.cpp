#include "proxy/credentials/body_filter.hpp"

namespace srt {

void BodyFilter::add(const std::shared_ptr<const Dictionary>& dictionary) {
  if (!dictionary) return;
  stages_.emplace_back(dictionary);
  keeps_length_ = keeps_length_ && dictionary->keeps_length();
}

void BodyFilter::append(BodyFilter later) {
  std::ranges::move(later.stages_, std::back_inserter(stages_));
  keeps_length_ = keeps_length_ && later.keeps_length_;
}

std::optional<std::string_view> BodyFilter::pass(std::string_view bytes, bool last) {
  const bool ends_message = messages_ && messages_->feed(bytes);
  last = last || ends_message;
  surplus_ -= std::ssize(bytes);
  for (Replacer& stage : stages_) {
    std::string next;
    if (!stage.feed(bytes, last, next, bytes.size() + max_growth)) return std::nullopt;
    bytes = output_ = std::move(next);
  }
  surplus_ += std::ssize(bytes);
  // The message's stated length is now wrong, and its reader would wait for the rest or misread what follows.
  if (ends_message && surplus_ != 0) return std::nullopt;
  return bytes;
}

}  // namespace srt
