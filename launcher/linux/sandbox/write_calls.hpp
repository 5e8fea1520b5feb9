#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/fd.hpp"
#include "launcher/refused_write.hpp"

// The system calls that change files, and a filter that shows each to the supervisor before the kernel judges it.
namespace srt::launcher {

inline constexpr int no_argument = -1;

// A file that a call changes. The numbers say which of its arguments name it.
struct Operand {
  Change change;
  int directory;  // A descriptor; without a path, that of the file itself.
  int path;
  bool follows_link = false;
};

struct WriteCall {
  enum class Flags : std::uint8_t { none, open, open_how, at, link, rename };

  std::string_view name;
  int number;
  Operand first;
  Flags flags = Flags::none;
  int flags_argument = no_argument;
  std::optional<Operand> second;
};

[[nodiscard]] const WriteCall* find_write_call(int number);

// Installs the filter in this process, and sends its listener to the supervisor.
[[nodiscard]] Result<> submit_to_write_watch(const Fd& supervisor);

}  // namespace srt::launcher
