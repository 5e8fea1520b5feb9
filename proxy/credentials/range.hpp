#pragma once

#include <cstdint>
#include <optional>

#include "proxy/credentials/body_filter.hpp"
#include "proxy/protocol/http/message.hpp"

// A client could fetch a secret in ranges too short to know it by. So the origin is asked for more on both sides, and
// the answer is cut back once its secrets are hidden.
namespace srt {

// The part of a body that a client is to get.
class Excerpt {
 public:
  Excerpt(std::uint64_t offset, std::uint64_t size) : offset_(offset), size_(size) {}

  // Takes the next piece of the body.
  [[nodiscard]] std::string_view of(std::string_view piece);
  [[nodiscard]] bool is_empty() const { return size_ == 0; }

 private:
  std::uint64_t offset_;
  std::uint64_t size_;
};

// As Content-Range gives it.
struct ContentRange {
  [[nodiscard]] static std::optional<ContentRange> of(const http::Head& response);

  std::uint64_t first;
  std::uint64_t last;
  std::optional<std::uint64_t> total;
};

class WidenedRange {
 public:
  // Widens the one range of bytes that a request asks for. Several are dropped, so the client gets the whole.
  [[nodiscard]] static std::optional<WidenedRange> widen(http::Head& request, std::size_t longest_secret);

  // Makes a 206 the answer to what the client asked.
  [[nodiscard]] OrRefusal<Excerpt> narrow(http::Head& response) const;

 private:
  [[nodiscard]] static std::optional<WidenedRange> parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  std::optional<std::uint64_t> first_;
  std::optional<std::uint64_t> last_;  // With no first, how many bytes at the end.
  std::uint64_t margin_ = 0;
};

[[nodiscard]] bool asks_for_range(const http::Head& request);
[[nodiscard]] std::unexpected<Refusal> unchecked_range();

}  // namespace srt
