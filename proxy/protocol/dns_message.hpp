#pragma once

#include <chrono>
#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <string_view>

#include "policy/ip_address.hpp"

// As much of the DNS wire format (RFC 1035) as it takes to answer a stub resolver.
namespace srt::dns {

enum class Type : std::uint16_t { a = 1, aaaa = 28 };  // Among others.
enum class Code : std::uint8_t {
  no_error = 0,
  format_error = 1,
  server_failure = 2,
  no_such_name = 3,
  not_implemented = 4
};

inline constexpr std::chrono::seconds time_to_live(30);

struct Query {
  std::string name;  // With no final dot. Within a label, a dot, a backslash or an invisible byte is written \DDD.
  Type type;
  std::string_view head;       // The header and the question, as they came.
  bool takes_options = false;  // It has an OPT record (RFC 6891), so the reply has one too.
};

// Reads the one question of class IN, and of what follows only whether it is an OPT record. The error is the reply that
// is due, or empty if none is.
[[nodiscard]] std::expected<Query, std::string> parse_query(std::string_view message);

// It has an answer if `address` is of the type that was asked for. It always fits in a datagram of 512 bytes.
[[nodiscard]] std::string reply_to(const Query& query, Code code, const std::optional<IpAddress>& address = {});

// Says that the name does not exist and, if the client takes options, as much of why as fits (RFC 8914).
[[nodiscard]] std::string refusal_of(const Query& query, std::string_view reason);

}  // namespace srt::dns
