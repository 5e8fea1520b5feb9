#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/fd.hpp"

namespace srt::launcher {

// Netlink requests that go to the kernel in one piece.
class NetlinkBatch {
 public:
  // Starts a request, whose attributes follow. `header` is the fixed part that its family defines.
  void begin(std::uint16_t type, std::uint16_t flags, const auto& header) {
    begin_request(type, flags);
    append(bytes_of(header));
  }
  // The kernel answers the requests that fail, and this one. A batch has exactly one such.
  void acknowledge();

  void put(std::uint16_t type, const auto& value) { put_bytes(type, bytes_of(value)); }
  void put_text(std::uint16_t type, const char* text);
  void nest(std::uint16_t type, const auto& put_members) {
    const std::size_t start = begin_nest(type);
    put_members();
    end_nest(start);
  }

  // False, with the first failure in errno, unless all succeeded.
  [[nodiscard]] bool send_to(const Fd& socket) const;

 private:
  static std::string_view bytes_of(const auto& value) { return {reinterpret_cast<const char*>(&value), sizeof value}; }

  void begin_request(std::uint16_t type, std::uint16_t flags);
  void put_bytes(std::uint16_t type, std::string_view value);
  [[nodiscard]] std::size_t begin_nest(std::uint16_t type);
  void end_nest(std::size_t start);
  void append(std::string_view bytes);

  std::string bytes_;
  std::size_t request_ = 0;  // Where the last one starts.
};

}  // namespace srt::launcher
