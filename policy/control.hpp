#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/units.hpp"
#include "policy/credentials/secrets.hpp"
#include "policy/violation.hpp"

// The channel between a launcher and its proxy: frames of JSON on a Unix stream socket. The launcher ends the
// attachment by ending its stream; the proxy then sends what it still has to report, and ends its own.
namespace srt::control {

inline constexpr int protocol_version = 1;
inline constexpr std::size_t max_frame_size = 64 * mib;

// The launcher's first message. It carries two listening sockets: the sandbox's HTTP port, then its SOCKS port.
struct Attach {
  json::Value settings;               // As in a file for `srt-proxy --settings`; the proxy validates it again.
  std::optional<json::Value> update;  // As in an Update, but in force before the first connection is accepted.
  bool wants_violations = false;
  Secrets secrets;
};
inline constexpr std::size_t attached_listeners = 2;

// The proxy's answer, once it is serving. It has read its files by then, so the command can no longer affect it.
struct Ready {
  std::string ca_certificate;  // PEM; empty unless TLS is terminated.
};

// Any later message of the launcher's. Of these settings, those that can change replace the ones in force.
struct Update {
  json::Value settings;
};

// Stands for violations that did not fit in the proxy's queue.
struct Lost {
  std::uint64_t count;
};

// Any later message of the proxy's.
using Report = std::variant<Violation, Lost>;

// Each gives a whole frame.
[[nodiscard]] std::string encode(const Attach& message);
[[nodiscard]] std::string encode(const Ready& message);
[[nodiscard]] std::string encode(const Update& message);
[[nodiscard]] std::string encode(const Violation& message);
[[nodiscard]] std::string encode(const Lost& message);

[[nodiscard]] Result<Attach> decode_attach(std::string_view payload);
[[nodiscard]] Result<Ready> decode_ready(std::string_view payload);
[[nodiscard]] Result<Update> decode_update(std::string_view payload);
[[nodiscard]] Result<Report> decode_report(std::string_view payload);

}  // namespace srt::control
