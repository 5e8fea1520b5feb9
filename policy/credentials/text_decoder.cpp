#include "policy/credentials/text_decoder.hpp"

#include <algorithm>
#include <utility>

namespace srt {

std::string TextDecoder::of(std::string_view text, Depth depth) {
  std::string plain;
  TextDecoder(depth).feed(text, /*last=*/true, plain);
  return plain;
}

void TextDecoder::feed(std::string_view bytes, bool last, std::string& plain) {
  // Not for every small piece, which would copy a long held text each time.
  if (taken_ >= spelt_.size() / 2) spelt_ = spelt_.substr(std::exchange(taken_, 0));
  spelt_ += bytes;
  if (!is_nested_) return outer_.feed(bytes, last, plain);
  std::string once;
  std::string twice;
  outer_.feed(bytes, last, once);
  inner_.feed(once, last, twice);
  lines_.feed(twice, last, plain);
}

std::string_view TextDecoder::take(std::size_t count) {
  return take_spelling(is_nested_ ? lines_.alignment().take(count) : count);
}

std::string_view TextDecoder::take_gap() { return take_spelling(lines_.alignment().take_gap()); }

std::size_t TextDecoder::until_gap(std::size_t count) {
  return is_nested_ ? std::min(count, lines_.alignment().until_change()) : count;
}

std::string_view TextDecoder::take_spelling(std::size_t count) {
  const std::size_t size = outer_.alignment().take(is_nested_ ? inner_.alignment().take(count) : count);
  return std::string_view(spelt_).substr(std::exchange(taken_, taken_ + size), size);
}

}  // namespace srt
