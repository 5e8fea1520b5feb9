#include "launcher/plan/environment.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "launcher/plan/plan.hpp"

namespace srt::launcher {
namespace {

constexpr std::size_t max_listed_safe_directories = 8;

bool is_named(std::string_view variable, std::string_view name) {
  return variable.starts_with(name) && variable.substr(name.size()).starts_with('=');
}

void set(Environment& environment, std::string_view name, std::string_view value) {
  std::erase_if(environment, [&](const std::string& variable) { return is_named(variable, name); });
  environment.push_back(fmt::format("{}={}", name, value));
}

void set_in_both_cases(Environment& environment, std::string_view name, std::string_view value) {
  set(environment, name, value);
  set(environment, lowered(name), value);
}

void point_at_proxy(Environment& environment, std::string_view relay_program) {
  const std::string http = fmt::format("http://localhost:{}", http_port);
  for (const char* name : {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "GRPC_PROXY"}) {
    set_in_both_cases(environment, name, http);
  }
  set(environment, "DOCKER_HTTP_PROXY", http);
  set(environment, "DOCKER_HTTPS_PROXY", http);
  set_in_both_cases(environment, "FTP_PROXY", fmt::format("socks5h://localhost:{}", socks_port));
  set(environment, "RSYNC_PROXY", fmt::format("localhost:{}", socks_port));
  set_in_both_cases(environment, "NO_PROXY",
                    "localhost,127.0.0.1,::1,169.254.0.0/16,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16");
  set(environment, "CLOUDSDK_PROXY_TYPE", "http");
  set(environment, "CLOUDSDK_PROXY_ADDRESS", "localhost");
  set(environment, "CLOUDSDK_PROXY_PORT", std::to_string(http_port));
  // A shared connection would need one of the host's Unix sockets.
  set(environment, "GIT_SSH_COMMAND",
      fmt::format(R"(ssh -o ControlMaster=no -o ControlPath=none -o "ProxyCommand={} --relay '%h:%p'")",
                  relay_program));
}

std::vector<std::string> safe_directory_values(std::span<const std::string> directories) {
  std::vector<std::string> values;
  for (std::string directory : directories) {
    while (directory.size() > 1 && directory.ends_with('/')) directory.pop_back();
    if (directory.empty() || std::ranges::find(values, directory) != values.end()) continue;
    if (values.size() == 2 * max_listed_safe_directories) return {"*"};
    values.push_back(directory);
    values.push_back(directory == "/" ? "/*" : directory + "/*");
  }
  return values;
}

Result<> add_safe_directories(Environment& environment, std::span<const std::string> directories) {
  const auto values = safe_directory_values(directories);
  const std::string_view inherited = find_variable(environment, "GIT_CONFIG_COUNT").value_or("");
  if (values.empty() || inherited == "0") return {};
  auto count = parse_unsigned(inherited).value_or(0);
  for (const std::string& value : values) {
    if (value.contains('\0')) return fail("git.safeDirectories holds a NUL character");
    set(environment, fmt::format("GIT_CONFIG_KEY_{}", count), "safe.directory");
    set(environment, fmt::format("GIT_CONFIG_VALUE_{}", count), value);
    ++count;
  }
  set(environment, "GIT_CONFIG_COUNT", std::to_string(count));
  return {};
}

}  // namespace

std::optional<std::string_view> find_variable(const Environment& environment, std::string_view name) {
  for (const std::string_view variable : environment) {
    if (is_named(variable, name)) return variable.substr(name.size() + 1);
  }
  return std::nullopt;
}

std::optional<std::string_view> chosen_temporary_directory(const Environment& environment) {
  for (const char* name : {"CLAUDE_CODE_TMPDIR", "CLAUDE_TMPDIR"}) {
    if (const auto value = find_variable(environment, name); value && !value->empty()) return value;
  }
  return std::nullopt;
}

Result<Environment> command_environment(Environment inherited, const EnvironmentChanges& changes) {
  set(inherited, "SANDBOX_RUNTIME", "1");
  if (changes.temporary_directory) set(inherited, "TMPDIR", *changes.temporary_directory);
  point_at_proxy(inherited, changes.relay_program);
  if (auto added = add_safe_directories(inherited, changes.git_safe_directories); !added) return failure_of(added);
  return inherited;
}

}  // namespace srt::launcher
