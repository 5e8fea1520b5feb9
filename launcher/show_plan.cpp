#include "launcher/show_plan.hpp"

#include <unistd.h>

#include "launcher/linux/host_files.hpp"
#include "launcher/linux/privileges.hpp"
#include "launcher/linux/report.hpp"
#include "launcher/plan/describe.hpp"
#include "launcher/plan/entries.hpp"
#include "launcher/plan/idle_entries.hpp"
#include "launcher/plan/network_plan.hpp"
#include "launcher/plan/proxy_plan.hpp"
#include "launcher/plan/repository_access.hpp"
#include "launcher/plan/routes.hpp"
#include "launcher/plan/work_tree.hpp"
#include "policy/advice.hpp"

namespace srt::launcher {
namespace {

void warn_of_dead_allows(const Settings& settings, const Caller& caller) {
  if (caller.shared_proxy && caller.shared_proxy->lends_policy) return;  // Our lists decide nothing.
  std::ranges::for_each(advise_on(settings, tls_under(caller.shared_proxy) == Tls::terminated), report_warning);
  std::ranges::for_each(advise_on_local_ports(settings.network), report_warning);
}

}  // namespace

Result<> show_plan(const Plan& plan, const LoadedSettings& loaded, const Caller& caller, Options::Action action) {
  const Settings& settings = loaded.settings;
  warn_of_dead_allows(settings, caller);
  const LoweredCapabilities as_the_command;
  const HostFiles files;
  std::ranges::for_each(warn_of_hidden_tracked_files(plan, files), report_warning);
  const PathRules rules = rules_in_force(plan.files, files);
  std::ranges::for_each(advise_on_commits(plan, files), report_warning);
  std::string text;
  for (const auto& lines : {describe(plan, rules), describe_routes(settings.network, caller)}) {
    for (const std::string& line : lines) text += line + '\n';
  }
  for (const auto& [key, value, profile] : loaded.contributions) {
    text += plan_line("setting",
                      fmt::format("{} {}  ({})", key, value, profile.empty() ? "your own" : "profile " + profile)) +
            '\n';
  }
  for (const auto& [list, entry, reason] : idle_entries(settings.filesystem, caller, plan.files, rules, files)) {
    text += plan_line("no effect", fmt::format("{}: {}", entry_origin(list, entry), reason)) + '\n';
    if (list == "allowWrite" && reason.contains(protected_origin))
      report_warning(fmt::format("{}: that name is protected; to write it, list it in filesystem.unprotect",
                                 entry_origin(list, entry)));
  }
  if (action == Options::Action::dry_run) return write_all(STDOUT_FILENO, text);
  report_debug(trimmed(text, "\n"));
  return {};
}

}  // namespace srt::launcher
