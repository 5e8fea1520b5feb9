#include "launcher/linux/caller.hpp"

#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <climits>

#include "base/fd.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "launcher/linux/availability.hpp"
#include "launcher/linux/descriptors.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/plan/proxy_plan.hpp"

namespace srt::launcher {
namespace {

// A static program cannot use getpwuid(), which loads libraries.
std::string home_in_password_file() {
  const std::string users = read_file("/etc/passwd", 16 * mib).value_or("");
  for (const std::string_view line : split(users, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() > 5 && parse_unsigned(fields[2]) == geteuid()) return std::string(fields[5]);
  }
  return "";
}

std::string home_directory(const Environment& environment) {
  std::string home(find_variable(environment, "HOME").value_or(""));
  if (home.empty()) home = home_in_password_file();
  return home.starts_with('/') ? home : "";
}

}  // namespace

Result<Surroundings> observe_surroundings() {
  std::array<char, PATH_MAX> directory;
  if (getcwd(directory.data(), directory.size()) == nullptr) return fail_errno("cannot find the working directory");
  Surroundings found{.directory = directory.data()};
  for (char** variable = environ; *variable != nullptr; ++variable) found.environment.emplace_back(*variable);
  found.home = home_directory(found.environment);
  return found;
}

Result<Caller> observe_caller() {
  auto surroundings = observe_surroundings();
  if (!surroundings) return failure_of(surroundings);
  auto launcher = own_program();
  if (!launcher) return failure_of(launcher);

  Caller caller{.directory = std::move(surroundings->directory),
                .home = std::move(surroundings->home),
                .environment = std::move(surroundings->environment),
                .is_root = geteuid() == 0,
                .launcher_program = *launcher,
                .proxy_program = find_proxy(*launcher),
                .broker_obstacle = obstacle_to_broker()};
  if (utsname system{}; uname(&system) == 0) caller.machine_name = system.nodename;
  return caller;
}

Result<std::string> own_program() {
  auto path = read_link("/proc/self/exe");
  if (!path) return fail_errno("cannot read /proc/self/exe");
  return std::move(*path);
}

std::string find_proxy(const std::string& launcher_program) {
  for (const std::string& path : proxy_candidates(launcher_program)) {
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return "";
}

}  // namespace srt::launcher
