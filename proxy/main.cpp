
#include <cstdlib>

#include "base/format.hpp"
#include "base/version.hpp"
#include "proxy/commands/commands.hpp"
#include "proxy/record/log.hpp"
#include "proxy/server/options.hpp"
#include "proxy/server/server.hpp"

namespace {

constexpr int failed_to_start = 2;

int report(const srt::Error& error) {
  srt::Log::announce_error(error);
  return failed_to_start;
}

int print(std::string_view text) { return srt::write_all(STDOUT_FILENO, text) ? 0 : failed_to_start; }

}  // namespace

int main(int argc, char** argv) {
  std::vector<std::string_view> subcommands;
  for (const auto& command : {srt::ca_command(), srt::check_command(), srt::explain_command(), srt::suggest_command(),
                              srt::password_command(), srt::firewall_command()}) {
    if (argc > 1 && argv[1] == command.name) {
      const srt::Result<int> status = srt::run_command("srt-proxy", command, {argv + 1, argv + argc});
      return status ? *status : report(status.error());
    }
    subcommands.push_back(command.name);
  }
  using Action = srt::Options::Action;
  const auto options = srt::parse_options({argv, argv + argc}, subcommands);
  if (!options) return report({options.error().message + "\ntry srt-proxy --help"});
  if (options->action == Action::show_help) return print(srt::usage(subcommands));
  if (options->action == Action::show_version) return print(fmt::format("srt-proxy {}\n", srt::version));
  const auto served = srt::run_server(*options, argv);
  std::_Exit(served ? 0 : report(served.error()));  // exit() would wait for work that hangs on a file.
}
