#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "control/launcher_messages.hpp"

// The channel between a proxy and the program that embeds it. srt-control(7) is the protocol.
namespace srt::control {

struct Configure {
  json::Value settings;
  std::vector<Question::Kind> answers;
  bool wants_writes = false;
  std::string directory;  // Of plain files, to be removed when the host has gone. May be empty.
};

struct Lists {
  std::string command_id;
  std::vector<std::string> allowed_domains;  // None, to forget the command.
};

using FromHost = std::variant<Configure, Update, Lists, Answer, Read>;

struct Attributed {
  std::string command_id;
  Violation violation;
};

struct Ended {
  std::uint64_t id = 0;
  std::string command_id;
};

using ToHost = std::variant<Done, Ask, Withdrawn, Attributed, Lost, Ended, Piece, Response>;

// Each gives a whole frame.
[[nodiscard]] std::string encode(const Configure& message);
[[nodiscard]] std::string encode(const Lists& message);
[[nodiscard]] std::string encode(const Attributed& message);
[[nodiscard]] std::string encode(const Ended& message);

[[nodiscard]] Result<FromHost> decode_from_host(std::string_view payload);
[[nodiscard]] Result<ToHost> decode_to_host(std::string_view payload);

}  // namespace srt::control
