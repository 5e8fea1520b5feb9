#include "proxy/credentials/coded_body.hpp"

#include <array>

#include "base/error.hpp"

namespace srt {
namespace {

std::unexpected<Refusal> unreadable_body(std::string_view why) {
  return refuse(Cause::bad_response, fmt::format("the response cannot be checked for credentials: {}", why));
}

}  // namespace

std::unexpected<Refusal> secret_in_coded_body() {
  return refuse(Cause::bad_response, "the response holds a credential, and is compressed, so it cannot be hidden");
}

CodedBody::CodedBody(std::string coding, BodyFilter hider) : coding_(std::move(coding)), hider_(std::move(hider)) {}

OrRefusal<std::string_view> CodedBody::pass(std::string_view bytes, bool last) {
  if (!bytes.empty()) {
    if (auto decoded = decode(bytes); !decoded) return failure_of(decoded);
    held_ += bytes;
    if (pieces_.empty() || pieces_.back().decoded_up_to != decoded_) pieces_.push_back({0, decoded_});
    pieces_.back().size += bytes.size();
  }
  if (auto scanned = scan({}, last); !scanned) return failure_of(scanned);
  if (last) decoder_.reset();
  const std::string_view released = release();
  if (held_.size() > max_held) return unreadable_body("too much of it decodes to nothing");
  return released;
}

OrRefusal<> CodedBody::decode(std::string_view coded) {
  if (!decoder_) decoder_ = Decoder::for_coding(coding_);
  if (!decoder_) return unreadable_body("its coding is not one of gzip, deflate and br");
  credit_ = std::min(credit_, max_burst) + max_expansion * coded.size();
  std::array<char, 32 * kib> buffer;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  for (bool more = true; more;) {
    const auto size = decoder_->decode(coded, buffer);
    if (!size) return unreadable_body(fmt::format("it is not valid {}", coding_));
    if (*size > credit_) return unreadable_body("it expands too much");
    credit_ -= *size;
    if (auto scanned = scan({buffer.data(), *size}, /*last=*/false); !scanned) return scanned;
    more = !coded.empty() || *size == buffer.size();
  }
  return {};
}

OrRefusal<> CodedBody::scan(std::string_view decoded, bool last) {
  const auto cleared = hider_.pass(decoded, last);
  if (hider_.has_replaced()) return secret_in_coded_body();
  if (!cleared) return too_costly_to_hide();
  decoded_ += decoded.size();
  cleared_ += cleared->size();
  return {};
}

std::string_view CodedBody::release() {
  std::size_t size = 0;
  for (; !pieces_.empty() && pieces_.front().decoded_up_to <= cleared_; pieces_.pop_front()) {
    size += pieces_.front().size;
  }
  released_ = held_.substr(0, size);
  held_.erase(0, size);
  return released_;
}

OrRefusal<std::string_view> CodedMessages::pass(std::string_view bytes, bool /*last*/) {
  released_.clear();
  while (!bytes.empty()) {
    const auto [part, is_compressed, ends_message] = messages_.take(bytes);
    const OrRefusal<std::string_view> passed = is_compressed ? message_.pass(part, ends_message) : part;
    if (!passed) return passed;
    released_ += *passed;
  }
  return released_;
}

}  // namespace srt
