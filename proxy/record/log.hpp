#pragma once

#include <unistd.h>

#include "base/fd.hpp"
#include "base/format.hpp"
#include "base/text.hpp"
#include "policy/violation.hpp"
#include "proxy/record/line_writer.hpp"

namespace srt {

// Standard error. Whatever goes into a line, it stays one line of plain text.
class Log {
 public:
  explicit Log(bool debug) : debug_(debug) {}

  void start() { std::ignore = writer_.start(); }  // Now, while there are threads to be had.

  // Blocks, so it is for before any client is served.
  template <class... Args>
  static void announce(fmt::format_string<Args...> format, Args&&... args) {
    std::ignore = write_all(STDERR_FILENO, line_of(fmt::format(format, std::forward<Args>(args)...)) + '\n');
  }

  static void announce_warnings(const std::vector<std::string>& warnings) {
    for (const std::string& warning : warnings) announce("warning: {}", warning);
  }
  static void announce_error(const Error& error) {
    for (const std::string_view line : split(error.message, '\n')) announce("{}", line);
  }

  template <class... Args>
  void say(fmt::format_string<Args...> format, Args&&... args) {
    writer_.write(line_of(fmt::format(format, std::forward<Args>(args)...)));
  }

  // For a line in a format of its own, which holds no one else's text.
  void say_verbatim(std::string_view line) { writer_.write(line); }

  [[nodiscard]] bool debugs() const { return debug_; }
  template <class... Args>
  void debug(fmt::format_string<Args...> format, Args&&... args) {
    if (debug_) say(format, std::forward<Args>(args)...);
  }

 private:
  static std::string line_of(std::string_view text) { return "srt proxy: " + without_controls(text); }

  bool debug_;
  LineWriter writer_{STDERR_FILENO, 1 * mib};
};

}  // namespace srt
