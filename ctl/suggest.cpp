#include <cstdlib>
#include <filesystem>

#include "base/text.hpp"
#include "ctl/commands.hpp"
#include "ctl/suggestions.hpp"

namespace srt::ctl {
namespace {

Places callers_places() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return std::string_view(value != nullptr ? value : "");
  };
  const auto absolute = [](std::string_view path) {
    if (!path.starts_with('/')) return std::string();
    std::error_code error;
    const std::string real = std::filesystem::weakly_canonical(path, error);  // As violations name it.
    return fmt::format("/{}", trimmed(error ? path : real, "/"));
  };
  Places places{absolute(variable("HOME"))};
  for (const std::string_view directory : split(variable("PATH"), ':')) {
    if (directory.starts_with('/')) places.programs.push_back(absolute(directory));
  }
  // A login shell adds it to PATH once it exists.
  if (!places.home.empty()) places.programs.push_back(places.home + "/bin");
  return places;
}

Result<int> run_suggest(const CommandLine& line) {
  Suggestions suggestions(callers_places());
  std::size_t number = 0;
  const auto note = [&](std::string_view text) -> Result<> {
    ++number;
    const Result<> noted = suggestions.note(text);
    return noted ? noted : fail("line {} {}", number, noted.error().message);
  };
  if (auto read = for_each_line(line.operand, note); !read) return failure_of(read);
  return print_and_exit(suggestions.settings(), 0);
}

}  // namespace

Command suggest_command() {
  return {.name = "suggest",
          .operand = "FILE",
          .about =
              "Prints a profile that allows what a violations file shows.\nDangerous entries are comments. FILE may be "
              "- for standard input.\n",
          .run = run_suggest};
}

}  // namespace srt::ctl
