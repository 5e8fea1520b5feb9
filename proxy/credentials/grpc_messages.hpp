#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>

namespace srt {

// Follows a body of gRPC or of its kin, in which each message has a byte of flags and four of length before it.
class GrpcMessages {
 public:
  struct Part {
    std::string_view bytes;
    bool is_compressed;  // Never a prefix.
    bool ends_message;
  };

  // Takes what belongs to one prefix or one message from the front of `bytes`, which is not empty.
  [[nodiscard]] Part take(std::string_view& bytes) {
    const bool in_prefix = prefix_read_ < prefix_size;
    const std::string_view part = bytes.substr(0, in_prefix ? prefix_size - prefix_read_ : left_);
    bytes.remove_prefix(part.size());
    if (in_prefix) {
      for (const char byte : part) read_prefix(static_cast<std::uint8_t>(byte));
    } else {
      left_ -= part.size();
    }
    if (prefix_read_ == prefix_size && left_ == 0) prefix_read_ = 0;
    return {part, !in_prefix && is_compressed_, prefix_read_ == 0};
  }

  // Whether a message ends where these bytes do. Never again once the body has proved to be something else.
  [[nodiscard]] bool feed(std::string_view bytes) {
    while (!bytes.empty() && valid_) std::ignore = take(bytes);
    return valid_ && prefix_read_ == 0;
  }

 private:
  static constexpr std::size_t prefix_size = 5;

  void read_prefix(std::uint8_t byte) {
    if (prefix_read_++ == 0) {
      valid_ = valid_ && byte <= 1;
      is_compressed_ = (byte & 1) != 0;
    } else {
      left_ = left_ << 8 | byte;
    }
  }

  std::uint64_t left_ = 0;
  std::size_t prefix_read_ = 0;
  bool is_compressed_ = false;
  bool valid_ = true;
};

}  // namespace srt
