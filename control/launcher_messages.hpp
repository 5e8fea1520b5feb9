#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/error.hpp"
#include "base/json.hpp"
#include "base/units.hpp"
#include "control/questions.hpp"
#include "policy/credentials/secrets.hpp"
#include "policy/violation.hpp"

// The channel between a launcher and its proxy. srt-control(7) is the protocol.
namespace srt::control {

inline constexpr int protocol_version = 1;
inline constexpr std::size_t max_frame_size = 64 * mib;
inline constexpr std::size_t max_frame_to_shared_proxy = 4 * mib;
inline constexpr std::size_t max_command_id = 1024;

// What a socket of a sandbox is for. All are TCP listeners on its loopback, unless it is said otherwise.
enum class Role : std::uint8_t {
  http,
  socks,
  redirected,     // Gets the connections that were meant for anywhere else.
  dns_datagrams,  // UDP.
  dns_streams,
  local_port,     // Stands for the same port of the host's loopback, which allowLocalPorts must list.
  published,      // Listens on the host's loopback.
  socket_source,  // A Unix sequenced-packet socket. It answers each byte with one, which carries a new TCP socket of
                  // the sandbox for each address family.
};

struct SocketUse {
  Role role;
  std::uint16_t port = 0;  // Only for `published`: where in the sandbox it leads.

  bool operator==(const SocketUse&) const = default;
};
inline constexpr std::size_t max_sockets = 768;

// A shared proxy speaks first.
struct Welcome {
  bool terminates_tls = false;
  bool wants_writes = false;  // The launcher is to send the violations that it sees itself.
};

// The launcher's first message. Its bytes carry the sockets, in the order of `sockets` and at most 16 on any one.
struct Attach {
  json::Value settings;               // As in a file for `srt-proxy --settings`; the proxy validates it again.
  std::optional<json::Value> update;  // As in an Update, but in force before the first connection is accepted.
  bool wants_violations = false;
  Secrets secrets;
  std::vector<SocketUse> sockets;
  std::string command_id;
  bool inherits = false;             // A shared proxy's policy applies as it is, and `settings` do not narrow it.
  std::uint64_t ask_timeout_ms = 0;  // If there is one, the launcher is asked about hosts that no list names.
};

// The proxy's answer, once it is serving. It has read its files by then, so the command can no longer affect it.
struct Ready {
  std::string ca_certificate;  // PEM; empty unless TLS is terminated.
  std::vector<std::string> warnings;
};

// Of these settings, those that can change replace the ones in force.
struct Update {
  json::Value settings;
  bool cuts = false;  // Open connections that they do not allow.
  bool wants_done = false;
};

struct Done {
  std::string error;  // Empty if the message took effect.
};

// Stands for violations that did not fit in the proxy's queue.
struct Lost {
  std::uint64_t count;
};

// Any later message of the launcher's, and of the proxy's.
using News = std::variant<Update, Violation, Answer>;
using Report = std::variant<Violation, Lost, Ask, Withdrawn, Done>;

// Each gives a whole frame.
[[nodiscard]] std::string encode(const Attach& message);
[[nodiscard]] std::string encode(const Welcome& message);
[[nodiscard]] std::string encode(const Ready& message);
[[nodiscard]] std::string encode(const Update& message);
[[nodiscard]] std::string encode(const Done& message);
[[nodiscard]] std::string encode(const Violation& message);
[[nodiscard]] std::string encode(const Lost& message);
[[nodiscard]] std::string encode(const Error& message);

// The proxy may send an Error in place of any message, and its text is then the failure.
[[nodiscard]] Result<Welcome> decode_welcome(std::string_view payload);
[[nodiscard]] Result<Attach> decode_attach(std::string_view payload);
[[nodiscard]] Result<Ready> decode_ready(std::string_view payload);
[[nodiscard]] Result<News> decode_news(std::string_view payload);
[[nodiscard]] Result<Report> decode_report(std::string_view payload);

}  // namespace srt::control
