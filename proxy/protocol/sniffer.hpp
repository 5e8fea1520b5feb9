#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "proxy/protocol/http/parser.hpp"

namespace srt {

// What a connection carries, going by the client's first bytes.
enum class Sniffed : std::uint8_t { undecided, tls, http, other };

inline constexpr std::size_t tls_mark_size = 3;

// Never `http`. It decides as early as it can, since another protocol may send one byte and then wait.
[[nodiscard]] Sniffed tls_or_other(std::string_view start);

// Also knows HTTP/1.x, by a whole request line.
class Sniffer {
 public:
  explicit Sniffer(std::size_t max_line) : request_(http::Parser::Kind::request, max_line) {}

  // Takes the next bytes, for as long as it is undecided.
  [[nodiscard]] Sniffed feed(std::string_view bytes);
  [[nodiscard]] std::string_view bytes_fed() const { return fed_; }

 private:
  http::Parser request_;
  std::string fed_;
};

}  // namespace srt
