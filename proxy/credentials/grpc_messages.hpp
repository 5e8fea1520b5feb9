#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

namespace srt {

// Follows a gRPC body, in which each message has a flag byte and four bytes of length before it.
class GrpcMessages {
 public:
  // Whether a message ends where these bytes do. Never again once the body has proved to be something else.
  [[nodiscard]] bool feed(std::string_view bytes) {
    while (!bytes.empty() && valid_) {
      if (prefix_read_ == prefix_size) {
        const std::size_t count = std::min<std::size_t>(left_, bytes.size());
        bytes.remove_prefix(count);
        left_ -= count;
      } else {
        read_prefix(static_cast<std::uint8_t>(bytes.front()));
        bytes.remove_prefix(1);
      }
      if (prefix_read_ == prefix_size && left_ == 0) prefix_read_ = 0;
    }
    return valid_ && prefix_read_ == 0;
  }

 private:
  static constexpr int prefix_size = 5;

  void read_prefix(std::uint8_t byte) {
    if (prefix_read_++ == 0) {
      valid_ = byte <= 1;
    } else {
      left_ = left_ << 8 | byte;
    }
  }

  std::uint64_t left_ = 0;
  int prefix_read_ = 0;
  bool valid_ = true;
};

}  // namespace srt
