#include "base/remedy.hpp"
#include "policy/settings/profiles.hpp"
#include "policy/suggestion.hpp"
#include "proxy/commands/commands.hpp"
#include "proxy/record/log.hpp"

namespace srt {
namespace {

constexpr std::string_view about_suggest =
    "Prints a settings file whose allow lists are the narrowest that cover what the log shows was let through.\n"
    "AUDIT_LOG may be - for standard input.\n";

Result<int> run_suggest(const CommandLine& line) {
  std::optional<LoadedSettings> base;
  if (const std::string* path = line.option("settings")) {
    auto loaded = load_with_profiles({*path}, read_named_file, Program::proxy);
    if (!loaded) return failure_of(loaded);
    Log::announce_warnings(loaded->warnings);
    base = std::move(*loaded);
  }
  const std::string& path = line.operand;
  Suggestion suggestion;
  const auto note = [&](std::string_view text) { return suggestion.note(text); };
  if (auto read = for_each_line(path, note); !read) return failure_of(read);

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
