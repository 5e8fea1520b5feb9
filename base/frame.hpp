#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/byte_queue.hpp"
#include "base/error.hpp"

namespace srt {

void append_big_endian(std::string& out, std::uint32_t value);
// The number in the two bytes at `offset`, which must be there.
[[nodiscard]] constexpr std::uint16_t uint16_at(std::string_view bytes, std::size_t offset) {
  const auto byte = [&](std::size_t at) { return static_cast<std::uint8_t>(bytes[at]); };
  return static_cast<std::uint16_t>(byte(offset) << 8 | byte(offset + 1));
}

// A frame is a 4-byte big-endian length, then that many bytes.
void append_frame(std::string& out, std::string_view payload);

// Cuts a byte stream into frames, however it was split on the way.
class FrameReader {
 public:
  explicit FrameReader(std::size_t max_payload) : max_payload_(max_payload) {}

  void feed(std::string_view bytes) { input_.push(bytes); }

  // The next whole payload, valid until the next feed(). A length over the limit fails as soon as it is known.
  [[nodiscard]] Result<std::optional<std::string_view>> next();

 private:
  std::size_t max_payload_;
  ByteQueue input_;
};

}  // namespace srt
