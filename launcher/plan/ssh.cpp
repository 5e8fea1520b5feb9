#include "launcher/plan/ssh.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.hpp"
#include "base/units.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/rules/path.hpp"
#include "policy/host.hpp"

namespace srt::launcher {
namespace {

// Both are called ssh, which tells git what options they take.
constexpr std::string_view ssh_for_git = "/dev/srt/ssh";
constexpr std::string_view ssh_on_path = "/dev/srt/bin/ssh";
constexpr std::string_view system_ssh_config = "/etc/ssh/ssh_config";

// A shared connection would need one of the host's Unix sockets. With -F, ssh does not read the system's file.
constexpr std::string_view ssh_script = R"(#!/bin/sh
n='
'
case $({ssh} -G "$@" 2>/dev/null </dev/null) in
  *"$n"proxycommand\ * | *"$n"proxyjump\ *) ;;
{loopback}  *) set -- -o "ProxyCommand={relay} --relay '%h:%p'" "$@" ;;
esac
exec {ssh} -o ControlMaster=no -o ControlPath=none "$@"
)";

constexpr std::string_view loopback_is_direct =
    R"(  *"$n"hostname\ localhost"$n"* | *.localhost"$n"* | *"$n"hostname\ 127.* | *"$n"hostname\ ::1"$n"*) ;;
)";

// The first value of a key wins, so this one is only the default.
constexpr std::string_view end_of_ssh_config = R"(
Match host *,!localhost,!*.localhost,!127.*,!::1
  ProxyCommand {relay} --relay '%h:%p'
)";

bool needs_no_quoting(std::string_view path) {
  return std::ranges::all_of(path, [](char c) { return is_alnum(c) || std::string_view("/._+-").contains(c); });
}

std::string in_single_quotes(std::string_view word) {
  return fmt::format("'{}'", fmt::join(split(word, '\''), R"('\'')"));
}

std::string script_around(std::string_view ssh, std::string_view relay, std::string_view loopback) {
  return fmt::format(ssh_script, fmt::arg("loopback", loopback), fmt::arg("relay", relay),
                     fmt::arg("ssh", in_single_quotes(ssh)));
}

bool is_loopback(const HostPattern& entry) {
  if (const auto range = IpRange::parse(entry.host)) return range->first.is_loopback();
  const auto host = Host::parse(entry.host);
  return host && host->is_localhost_name();
}

// Returns the path by which the command finds the launcher, to run it as ssh's relay.
std::string place_relay(Plan& plan, const std::string& launcher, const Files& files) {
  if (needs_no_quoting(launcher) && plan.files.region_of(launcher).access != Access::hidden) return launcher;
  if (files.kind(launcher) == Kind::file && !is_in_dev_or_proc(launcher)) plan.aliased_relay = launcher;
  return std::string(relay_alias);
}

// Where the path leads, if that is a file of the host's that the command can read.
std::optional<std::string> visible_file(const Plan& plan, const Files& files, std::string_view path) {
  Resolved file = resolve(files, path);
  if (!file.exists() || file.kind != Kind::file || is_in_dev_or_proc(file.path)) return std::nullopt;
  const Access access = plan.files.region_of(file.path).access;
  return access == Access::hidden || plan.files.region_of(file.path).is_temporary ? std::nullopt
                                                                                  : std::optional(std::move(file.path));
}

// For scp, for jump hosts, and for whoever else runs ssh by its full path.
void extend_ssh_config(Plan& plan, std::string_view relay, const Files& files, const SecretSource& source) {
  auto path = visible_file(plan, files, system_ssh_config);
  if (!path || plan.files.rules.standing_of(*path).here != 0) return;  // A rule of its own decides.
  const auto content = source.read(*path, 1 * mib);
  if (!content) return;  // Nor can the command read it.
  plan.network.relay_files.push_back(
      {std::move(*path), *content + fmt::format(end_of_ssh_config, fmt::arg("relay", relay))});
}

}  // namespace

void plan_ssh(Plan& plan, const NetworkSettings& network, const Caller& caller, const Files& files,
              const SecretSource& source) {
  const std::string& relay = plan.network.relay = place_relay(plan, caller.launcher_program, files);
  const bool proxy_has_loopback = std::ranges::any_of(network.allowed_domains, is_loopback);
  plan.ssh_for_git = {std::string(ssh_for_git),
                      script_around("ssh", relay, proxy_has_loopback ? "" : loopback_is_direct)};
  // Git takes GIT_SSH_COMMAND first, even if it is empty, then core.sshCommand, and this last.
  if (find_variable(plan.environment, "GIT_SSH_COMMAND") == "") unset_variable(plan.environment, "GIT_SSH_COMMAND");
  if (find_variable(plan.environment, "GIT_SSH").value_or("").empty()) {
    set_variable(plan.environment, "GIT_SSH", ssh_for_git);
  }
  if (plan.network.transparency != NetworkPlan::Transparency::required) extend_ssh_config(plan, relay, files, source);
}

std::optional<Script> wrapper_for_ssh(const Plan& plan, const Files& files) {
  for (const std::string_view directory : split(find_variable(plan.environment, "PATH").value_or(""), ':')) {
    const std::string ssh = join(directory, "ssh");
    if (directory.starts_with('/') && visible_file(plan, files, ssh))
      return Script{std::string(ssh_on_path), script_around(ssh, plan.network.relay, loopback_is_direct)};
  }
  return std::nullopt;
}

}  // namespace srt::launcher
