#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string_view>

namespace srt {

// Undoes one content coding.
class Decoder {
 public:
  // Null for any but gzip, deflate and br. The name is in lower case.
  [[nodiscard]] static std::unique_ptr<Decoder> for_coding(std::string_view name);

  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  // Takes from the front of `coded`, and says how much of `buffer` it filled; nothing if the data is corrupt. There may
  // be more for as long as it fills the buffer or leaves input.
  [[nodiscard]] virtual std::optional<std::size_t> decode(std::string_view& coded, std::span<char> buffer) = 0;
};

}  // namespace srt
