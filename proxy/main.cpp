#include <fmt/core.h>

#include "base/text.hpp"
#include "base/version.hpp"
#include "proxy/commands/ca.hpp"
#include "proxy/observe/log.hpp"
#include "proxy/server/options.hpp"
#include "proxy/server/server.hpp"

namespace {

constexpr int failed_to_start = 2;

int report(const srt::Error& error) {
  for (const std::string_view line : srt::split(error.message, '\n')) srt::Log::announce("{}", line);
  return failed_to_start;
}

int print(std::string_view text) { return srt::write_all(STDOUT_FILENO, text) ? 0 : failed_to_start; }

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 && std::string_view(argv[1]) == "ca") return srt::run_ca_command({argv + 1, argv + argc});
  using Action = srt::Options::Action;
  const auto options = srt::parse_options({argv, argv + argc});
  if (!options) return report({options.error().message + "\ntry srt-proxy --help"});
  if (options->action == Action::show_help) return print(srt::usage());
  if (options->action == Action::show_version) return print(fmt::format("srt-proxy {}\n", srt::version));
  const auto served = srt::run_server(*options);
  return served ? 0 : report(served.error());
}
