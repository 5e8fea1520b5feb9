#pragma once

#include <nghttp2/nghttp2.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/frame.hpp"

namespace srt::http2 {

// Finds a client's frames on streams that it has ended or reset, or whose numbers it has passed over. nghttp2 ignores
// them without a word. A stream that only we have reset may still get frames (RFC 9113, section 5.1).
class ClosedStreams {
 public:
  // Takes all that the client sends. Gives the code of a connection error, or else NGHTTP2_NO_ERROR.
  [[nodiscard]] std::uint32_t feed(std::string_view bytes) {
    while (true) {
      const std::size_t skipped = std::min(to_skip_, bytes.size());
      const std::string_view part = bytes.substr(skipped, header_size - header_.size());
      bytes.remove_prefix(skipped + part.size());
      to_skip_ -= skipped;
      if (header_.append(part).size() < header_size) return NGHTTP2_NO_ERROR;
      if (const std::uint32_t error = take_header(std::exchange(header_, {}))) return error;
    }
  }

 private:
  static constexpr std::size_t header_size = 9;
  static constexpr std::size_t max_ranges = 128;  // Frames on older streams are ignored, as the RFC allows.

  struct Range {
    std::int64_t first, last;
    std::uint32_t error;
  };

  std::uint32_t take_header(std::string_view header) {
    to_skip_ = std::size_t{uint16_at(header, 0)} << 8 | static_cast<std::uint8_t>(header[2]);
    const std::int64_t id = (uint16_at(header, 5) & 0x7fff) << 16 | uint16_at(header, 7);
    if (id % 2 == 0) return NGHTTP2_NO_ERROR;
    const bool is_message = header[3] == NGHTTP2_HEADERS || header[3] == NGHTTP2_DATA;
    for (const Range& range : ranges_) {
      if (is_message && range.first <= id && id <= range.last) return range.error;
    }
    if (header[3] == NGHTTP2_HEADERS && id > newest_ + 2) add({newest_ + 2, id - 2, NGHTTP2_PROTOCOL_ERROR});
    if (header[3] == NGHTTP2_HEADERS) newest_ = std::max(newest_, id);
    const bool closes = is_message ? (header[4] & NGHTTP2_FLAG_END_STREAM) != 0 : header[3] == NGHTTP2_RST_STREAM;
    if (closes) add({id, id, NGHTTP2_STREAM_CLOSED});
    return NGHTTP2_NO_ERROR;
  }

  void add(Range range) {
    if (!ranges_.empty() && ranges_.back().error == range.error && ranges_.back().last == range.first - 2) {
      ranges_.back().last = range.last;
      return;
    }
    if (ranges_.size() == max_ranges) ranges_.erase(ranges_.begin());
    ranges_.push_back(range);
  }

  std::size_t to_skip_ = NGHTTP2_CLIENT_MAGIC_LEN;
  std::string header_;
  std::vector<Range> ranges_;
  std::int64_t newest_ = -1;
};

}  // namespace srt::http2
