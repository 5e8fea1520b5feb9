#include "proxy/credentials/body_filter.hpp"

namespace srt {

void BodyFilter::add(const std::shared_ptr<const Dictionary>& dictionary, CredentialNames* used) {
  if (!dictionary) return;
  stages_.emplace_back(dictionary).note_names_in(used);
  equal_lengths_ = equal_lengths_ && dictionary->has_equal_lengths();
}

void BodyFilter::add_with_escapes(const std::shared_ptr<const Dictionary>& dictionary) {
  add(dictionary);
  if (dictionary) stages_.back().take_detours();
}

void BodyFilter::append(BodyFilter later) {
  std::ranges::move(later.stages_, std::back_inserter(stages_));
  equal_lengths_ = equal_lengths_ && later.equal_lengths_;
}

void BodyFilter::keep_length() {
  for (Replacer& stage : stages_) stage.keep_length();
}

std::optional<std::string_view> BodyFilter::pass(std::string_view bytes, bool last) {
  const bool ends_message = messages_ && messages_->feed(bytes);
  for (Replacer& stage : stages_) {
    std::string next;
    if (!stage.feed(bytes, last || ends_message, next, bytes.size() + max_growth)) return std::nullopt;
    if (releases_line_) stage.release_line(next);
    bytes = output_ = std::move(next);
  }
  releases_line_ = false;
  return bytes;
}

}  // namespace srt
