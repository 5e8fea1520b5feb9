#include "base/frame.hpp"

namespace srt {

constexpr std::size_t prefix_size = 4;

void append_big_endian(std::string& out, std::uint32_t value) {
  for (const int shift : {24, 16, 8, 0}) out += static_cast<char>(value >> shift);
}

void append_frame(std::string& out, std::string_view payload) {
  append_big_endian(out, static_cast<std::uint32_t>(payload.size()));
  out += payload;
}

Result<std::optional<std::string_view>> FrameReader::next() {
  const std::string_view rest = input_.bytes();
  if (rest.size() < prefix_size) return std::nullopt;
  std::size_t length = 0;
  for (const char byte : rest.substr(0, prefix_size)) length = length << 8 | static_cast<unsigned char>(byte);
  if (length > max_payload_) return fail("a frame of {} bytes is over the limit of {}", length, max_payload_);
  if (rest.size() - prefix_size < length) return std::nullopt;
  return input_.take(prefix_size + length).substr(prefix_size);
}

}  // namespace srt
