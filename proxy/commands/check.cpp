#include "policy/advice.hpp"
#include "proxy/commands/commands.hpp"
#include "proxy/record/log.hpp"
#include "proxy/server/listener.hpp"
#include "proxy/server/settings_file.hpp"

namespace srt {
namespace {

constexpr std::string_view about_check =
    "Validates a settings file and the files that it names, and warns of entries that can never apply.\n"
    "Exits with 0 if the file is valid, warnings or not, and with 1 if it is not.\n";

// The service's variables are not those of whoever runs the check.
void assume_variables(const CredentialSettings& credentials) {
  for (const InjectEntry& entry : credentials.inject) {
    if (entry.variable) ::setenv(entry.variable->c_str(), "unknown", /*replace=*/0);
  }
}

Result<> check(const std::string& path, std::vector<std::string>& warnings) {
  auto settings = read_settings_file(path, warnings);
  if (!settings) return failure_of(settings);
  for (const std::string& advice : advise_on(*settings)) warnings.push_back(fmt::format("{}: {}", path, advice));
  for (std::size_t at = 0; at < settings->listeners.size(); ++at) {
    const auto valid = Listener::check(settings->listeners[at].address);
    if (!valid) return fail("{}: listeners.{}.address: {}", path, at, valid.error().message);
  }
  assume_variables(settings->credentials);
  for (const auto* list : {&settings->templates, &settings->workloads})
    std::ranges::for_each(*list, assume_variables, &WorkloadSettings::credentials);

  auto configuration = build_configuration(path, std::move(*settings), {{.connections = SIZE_MAX}}, nullptr, warnings);
  if (!configuration) return failure_of(configuration);
  if ((*configuration)->compiler().unnamed_authority())
    warnings.push_back(fmt::format("{}: {}", path, warning_of_ca_in_memory));
  return {};
}

Result<int> run_check(const CommandLine& line) {
  std::vector<std::string> warnings;
  const Result<> valid = check(line.operand, warnings);
  Log::announce_warnings(warnings);
  if (valid) return print_and_exit(fmt::format("{} is valid\n", without_controls(line.operand)), 0);
  Log::announce_error(valid.error());
  return 1;
}

}  // namespace

Command check_command() { return {.name = "check", .operand = "FILE", .about = about_check, .run = run_check}; }

}  // namespace srt
