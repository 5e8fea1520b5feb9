#include "proxy/credentials/websocket_filter.hpp"

#include <utility>

#include "base/error.hpp"

namespace srt {
namespace {

constexpr std::uint8_t final_bit = 0x80;
constexpr std::uint8_t extension_bits = 0x70;
constexpr std::uint8_t control_bit = 0x08;
constexpr std::uint8_t mask_bit = 0x80;
constexpr std::uint8_t longest_short_payload = 125;

std::uint8_t short_length(std::string_view header) { return static_cast<std::uint8_t>(header[1] & ~mask_bit); }

// As far as its start shows.
std::size_t frame_header_size(std::string_view start) {
  if (start.size() < 2 || short_length(start) <= longest_short_payload) return 2;
  return short_length(start) == longest_short_payload + 1 ? 4 : 10;
}

std::uint64_t payload_size(std::string_view header) {
  std::uint64_t size = header.size() == 2 ? short_length(header) : 0;
  for (const char byte : header.substr(2)) size = size << 8 | static_cast<std::uint8_t>(byte);
  return size;
}

}  // namespace

WebSocketFilter::WebSocketFilter(BodyFilter hider) : for_messages_(std::move(hider)) {
  for_messages_.keep_length();
  for_controls_ = for_messages_;
}

// What is still held at the end is part of an unfinished message, which no client would deliver.
OrRefusal<std::string_view> WebSocketFilter::pass(std::string_view bytes, bool /*last*/) {
  released_.clear();
  while (!bytes.empty() || payload_left_ == 0) {
    OrRefusal<> read = payload_left_ ? read_payload(bytes) : read_header(bytes);
    if (!read) return failure_of(read);
  }
  return released_;
}

OrRefusal<> WebSocketFilter::read_header(std::string_view& bytes) {
  header_ += bytes.front();
  bytes.remove_prefix(1);
  if (header_.size() < frame_header_size(header_)) return {};
  is_control_ = (header_[0] & control_bit) != 0;
  is_final_ = (header_[0] & final_bit) != 0;
  const bool is_coded = (header_[0] & extension_bits) != 0 || (header_[1] & mask_bit) != 0;
  if (is_coded || (is_control_ && header_.size() > 2)) {
    return refuse(Cause::bad_response, "a WebSocket frame cannot be checked for credentials");
  }
  if (frames_.size() == max_held_frames) return too_costly_to_hide();
  payload_left_ = payload_size(header_);
  frames_.push_back({std::exchange(header_, {}), is_control_ ? 0 : *payload_left_});
  return {};
}

OrRefusal<> WebSocketFilter::read_payload(std::string_view& bytes) {
  const std::uint64_t left = payload_left_.value_or(0);
  const std::string_view piece = bytes.substr(0, left);
  bytes.remove_prefix(piece.size());
  const bool ends_frame = piece.size() == left;
  payload_left_ = ends_frame ? std::nullopt : std::optional(left - piece.size());

  const auto hidden =
      is_control_ ? for_controls_.pass(piece, ends_frame) : for_messages_.pass(piece, ends_frame && is_final_);
  if (!hidden) return too_costly_to_hide();
  if (is_control_) frames_.back().start += *hidden;
  if (!is_control_ || ends_frame) release(is_control_ ? "" : *hidden);
  return {};
}

void WebSocketFilter::release(std::string_view data) {
  for (; !frames_.empty(); frames_.pop_front()) {
    Frame& frame = frames_.front();
    const std::string_view part = data.substr(0, frame.data);
    released_.append(std::exchange(frame.start, {})).append(part);
    data.remove_prefix(part.size());
    frame.data -= part.size();
    if (frame.data > 0) return;
  }
}

}  // namespace srt
