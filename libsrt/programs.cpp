#include "libsrt/programs.hpp"

#include <unistd.h>

#include <filesystem>

#include "base/text.hpp"
#include "base/units.hpp"
#include "launcher/linux/caller.hpp"
#include "libsrt/subprocess.hpp"

namespace srt::library {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds max_examination_time(30);
constexpr std::size_t max_mappings_size = 256 * mib;

// Empty if there is no such program.
std::string real_program(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  return fs::is_regular_file(real, error) && ::access(real.c_str(), X_OK) == 0 ? real : "";
}

// From the kernel, since the loader's name for us may be a link, or relative to a directory that the host has left.
fs::path own_directory() {
  const auto address = reinterpret_cast<std::uintptr_t>(&own_directory);
  const std::string mappings = read_file("/proc/self/maps", max_mappings_size).value_or("");
  for (std::string_view line : split(mappings, '\n')) {
    const auto start = parse_unsigned(take_until(line, '-'), 16);
    const auto end = parse_unsigned(take_until(line, ' '), 16);
    if (start <= address && address < end && line.contains('/')) {
      return fs::path(line.substr(line.find('/'))).parent_path();
    }
  }
  return SRT_LIBDIR;
}

// As installed under whatever prefix, as built, and where it was meant to be installed.
std::string find_launcher() {
  const fs::path here = own_directory();
  const fs::path installed(SRT_BINDIR);
  for (const fs::path& directory :
       {here / installed.lexically_relative(SRT_LIBDIR), here.parent_path() / "launcher", installed}) {
    if (std::string found = real_program(directory / "srt-launch"); !found.empty()) return found;
  }
  return "";
}

// A line is a verdict and a text. Advice on a failure follows it, with no verdict.
DependencyReport read_findings(std::string_view findings) {
  DependencyReport report;
  for (std::string_view line : split(findings, '\n')) {
    const std::string_view verdict = take_until(line, ' ');
    const std::string text(trimmed(line));
    if (text.starts_with("srt-proxy")) continue;  // We have found our own.
    if (verdict == "FAILED") report.errors.push_back(text);
    if (verdict == "missing") report.warnings.push_back(text);
    if (verdict.empty() && !text.empty() && !report.errors.empty()) report.errors.back() += '\n' + text;
  }
  return report;
}

}  // namespace

Result<SandboxPrograms> find_programs(const SandboxPrograms& chosen) {
  SandboxPrograms found{chosen.launcher.empty() ? find_launcher() : real_program(chosen.launcher)};
  if (found.launcher.empty()) {
    if (!chosen.launcher.empty()) return fail("{} is not a program", chosen.launcher);
    return fail("srt-launch is not installed with the library, which is in {}", own_directory().string());
  }
  found.proxy = real_program(chosen.proxy.empty() ? launcher::find_proxy(found.launcher) : chosen.proxy);
  if (!found.proxy.empty()) return found;
  if (!chosen.proxy.empty()) return fail("{} is not a program", chosen.proxy);
  return fail("there is no srt-proxy beside {}", found.launcher);
}

DependencyReport examine_host(const SandboxPrograms& chosen) {
  const auto programs = find_programs(chosen);
  if (!programs) return {.errors = {programs.error().message}};
  const auto doctor = Subprocess::start({programs->launcher, "--doctor"}, {});
  if (!doctor) return {.errors = {doctor.error().message}};
  const std::string ending = (*doctor)->finish(max_examination_time);
  const std::string& findings = (*doctor)->output();
  if (findings.starts_with("ok ") || findings.starts_with("FAILED ")) return read_findings(findings);
  return {.errors = {fmt::format("{} --doctor {}: {}", programs->launcher, ending, trimmed(findings, "\n"))}};
}

}  // namespace srt::library
