#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "base/fd.hpp"
#include "base/remedy.hpp"
#include "base/text.hpp"
#include "policy/settings/profiles.hpp"
#include "policy/suggestion.hpp"
#include "proxy/commands/commands.hpp"
#include "proxy/record/log.hpp"

namespace srt {
namespace {

constexpr std::string_view about_suggest =
    "Prints a settings file whose allow lists are the narrowest that cover what the log shows was let through.\n"
    "AUDIT_LOG may be - for standard input.\n";

constexpr std::size_t max_line = 1 * mib;

// The log may be far larger than memory.
Result<> read_log(int fd, Suggestion& suggestion) {
  std::string pending;
  std::array<char, 64 * kib> buffer;
  while (true) {
    const auto count = ::read(fd, buffer.data(), buffer.size());
    if (count < 0) return fail("{}", errno_text(errno));
    pending.append(count > 0 ? std::string_view(buffer.data(), count) : "\n");
    std::string_view rest = pending;
    while (rest.contains('\n')) {
      if (auto noted = suggestion.note(take_until(rest, '\n')); !noted) return noted;
    }
    if (count == 0) return {};
    if (rest.size() > max_line) return fail("a line is over {} bytes, so this is not an audit log", max_line);
    pending = std::string(rest);
  }
}

Result<int> run_suggest(const CommandLine& line) {
  std::optional<LoadedSettings> base;
  if (const std::string* path = line.option("settings")) {
    auto loaded = load_with_profiles({*path}, read_named_file, Program::proxy);
    if (!loaded) return failure_of(loaded);
    Log::announce_warnings(loaded->warnings);
    base = std::move(*loaded);
  }
  const std::string& path = line.operand;
  const Fd file(path == "-" ? ::dup(STDIN_FILENO) : ::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return with_remedy_for_reading(fail_errno("cannot open {}", path), path);
  Suggestion suggestion;
  if (const auto read = read_log(file.get(), suggestion); !read) return fail("{}: {}", path, read.error().message);

  std::vector<std::string> warnings;
  const auto document = suggestion.settings(base ? &*base : nullptr, warnings);
  Log::announce_warnings(warnings);
  if (!document) return fail("{}: {}", path, document.error().message);
  return print_and_exit(json::to_indented_text(*document) + '\n', 0);
}

}  // namespace

Command suggest_command() {
  return {.name = "suggest",
          .synopsis = "[--settings FILE]",
          .operand = "AUDIT_LOG",
          .about = about_suggest,
          .flags = {Flag{"settings", "FILE", "keep everything else from this file, and turn mode: report off"}},
          .run = run_suggest};
}

}  // namespace srt
