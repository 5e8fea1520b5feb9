#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

namespace srt {

// Bytes in order, at a constant cost for each.
class ByteQueue {
 public:
  [[nodiscard]] std::string_view bytes() const { return std::string_view(buffer_).substr(popped_); }
  [[nodiscard]] std::size_t size() const { return buffer_.size() - popped_; }
  [[nodiscard]] bool empty() const { return size() == 0; }

  void push(std::string_view bytes) {
    constexpr std::size_t usual_message = 1000;  // A head and a short body then take one allocation, of a quick size.
    if (bytes.empty()) return;
    if (popped_ >= size()) buffer_.erase(0, std::exchange(popped_, 0));
    if (buffer_.empty()) buffer_.reserve(std::max(bytes.size(), usual_message));
    buffer_ += bytes;
  }

  // Gives the memory back once it is empty.
  void pop(std::size_t count) {
    if (take(count); empty()) clear();
  }

  // The bytes stay valid until the queue is changed in any other way.
  std::string_view take(std::size_t count) {
    return std::string_view(buffer_).substr(std::exchange(popped_, popped_ + count), count);
  }

  void clear() {
    std::string().swap(buffer_);
    popped_ = 0;
  }

 private:
  std::string buffer_;
  std::size_t popped_ = 0;
};

}  // namespace srt
