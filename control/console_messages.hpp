#pragma once

#include "control/embedder_messages.hpp"
#include "policy/host.hpp"

// The channel between a launcher's console and srt-ctl. srt-control(7) is the protocol.
namespace srt::control {

// The name of a console is abstract, and goes on with the launcher's process id and a random part.
[[nodiscard]] std::string console_prefix(std::uint32_t user);

// The launcher's first message. Its latest violations and its open questions follow.
struct SandboxFacts {
  std::uint64_t id = 0;
  std::string command;
  std::string directory;
  std::string settings_file;
  bool asks = false;
  std::vector<std::string> added;
  std::vector<std::string> withdrawn;
  std::vector<std::string> waiting;  // As HOST:PORT.
  bool masks_lack_hosts = false;     // One more allowed host would change where a secret goes.

  [[nodiscard]] json::Object to_json() const;
};

// The launcher answers with a Done.
struct HostChange {
  std::string host;  // As in allowedDomains.
  bool allows = false;
};

using FromConsole = std::variant<SandboxFacts, Ask, Withdrawn, Violation, Done>;
using ToConsole = std::variant<Answer, HostChange>;

// Each gives a whole frame.
[[nodiscard]] std::string encode(const SandboxFacts& message);
[[nodiscard]] std::string encode(const HostChange& message);

[[nodiscard]] Result<FromConsole> decode_from_console(std::string_view payload);
[[nodiscard]] Result<ToConsole> decode_to_console(std::string_view payload);

// Empty if the host is malformed.
[[nodiscard]] std::optional<Destination> destination_of(const Ask& question);

}  // namespace srt::control
