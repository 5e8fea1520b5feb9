#pragma once

#include <string>
#include <string_view>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/units.hpp"

// The channel between a launcher and its proxy: frames of JSON on a Unix stream socket. The end of the stream ends
// the attachment.
namespace srt::control {

inline constexpr int protocol_version = 1;
inline constexpr std::size_t max_frame_size = 64 * mib;

// The launcher's first message. It carries two listening sockets: the sandbox's HTTP port, then its SOCKS port.
struct Attach {
  json::Value settings;  // As in a file for `srt-proxy --settings`; the proxy validates it again.
};
inline constexpr std::size_t attached_listeners = 2;

// The proxy's answer, once it is serving. It has read its files by then, so the command can no longer affect it.
struct Ready {
  std::string ca_certificate;  // PEM; empty unless TLS is terminated.
};

// Each gives a whole frame.
[[nodiscard]] std::string encode(const Attach& message);
[[nodiscard]] std::string encode(const Ready& message);

[[nodiscard]] Result<Attach> decode_attach(std::string_view payload);
[[nodiscard]] Result<Ready> decode_ready(std::string_view payload);

}  // namespace srt::control
