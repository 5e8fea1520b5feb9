#include "libsrt/terms.hpp"

#include <algorithm>

#include "launcher/linux/host_files.hpp"
#include "launcher/linux/host_secrets.hpp"
#include "launcher/plan/parent_proxies.hpp"
#include "launcher/rules/path.hpp"
#include "libsrt/access.hpp"
#include "libsrt/anchors.hpp"
#include "libsrt/config.hpp"

namespace srt::library {
namespace {

using launcher::Caller;
using launcher::HostFiles;

// An entry that is a link grants nothing, and `~` does not count as one.
Anchors anchors_of(const std::string& directory, const std::string& home) {
  const launcher::Resolved real = launcher::resolve(HostFiles(), home);
  return {directory, real.ends_in_link && real.exists() ? real.path : home};
}

// Unlike a pipe, through which settings may also come.
bool is_ordinary_file(const std::string& path) {
  const launcher::Resolved resolved = launcher::resolve(HostFiles(), path);
  return resolved.kind == launcher::Kind::file && !launcher::is_in_dev_or_proc(resolved.path);
}

// A launcher does the same for the file that it reads, but that is only our copy.
void protect_source(const Config& config, Terms& terms) {
  if (config.file.empty() || !is_ordinary_file(config.file)) return;
  terms.guarded_files.push_back(config.file);
  if (launcher::holds_login(config.settings.network.parent_proxy)) terms.secret_files.push_back(config.file);
}

Result<> override_and_check(json::Value& document, std::string_view overrides, const Warnings& known,
                            Warnings& warnings) {
  if (auto applied = apply_overrides(document, overrides, warnings); !applied) return applied;
  auto loaded = read_settings(std::move(document), "overrides", Program::launcher);
  if (!loaded) return failure_of(loaded);
  document = std::move(loaded->document);
  for (const std::string& warning : loaded->warnings) {
    const std::string_view finding = std::string_view(warning).substr(warning.find(": "));
    if (std::ranges::none_of(known, [&](const std::string& each) { return each.ends_with(finding); })) {
      warnings.push_back(warning);
    }
  }
  return {};
}

}  // namespace

Result<Caller> observe_host(const SandboxPrograms& programs) {
  auto host = launcher::observe_caller();
  if (!host) return host;
  host->launcher_program = programs.launcher;
  host->proxy_program = programs.proxy;
  return host;
}

Result<launcher::Surroundings> surroundings_in(const std::string& directory) {
  auto host = launcher::observe_surroundings();
  if (!host || directory.empty()) return host;
  const auto place = launcher::resolve(HostFiles(), launcher::seen_from(host->directory, directory));
  if (place.kind != launcher::Kind::directory) return fail("{} is not a directory", directory);
  host->directory = place.path;
  return host;
}

Result<Terms> Terms::from(const SandboxConfig& config, const Caller& host, const Terms* first, Warnings& warnings) {
  const Config& given = Access::inside(config);
  warnings.insert(warnings.end(), given.warnings.begin(), given.warnings.end());
  json::Value document = given.document;
  if (auto anchored = anchor_proxy_paths(document, anchors_of(host.directory, host.home)); !anchored)
    return failure_of(anchored);
  if (first != nullptr) keep_fixed_keys(document, first->effective.document, warnings);
  const char* source = first != nullptr ? "the settings, with what the proxy started with" : "the settings";
  auto effective = read_settings(std::move(document), source, Program::launcher);
  if (!effective) return failure_of(effective);

  Terms terms{config, std::move(*effective), {host.proxy_program}};
  protect_source(given, terms);
  if (first != nullptr) protect_source(Access::inside(first->given), terms);
  return terms;
}

Result<std::string> Terms::for_command(std::string_view overrides, const launcher::Surroundings& host,
                                       Warnings& warnings) const {
  json::Value document = effective.document;
  Result<> done =
      overrides.empty() ? Result<>() : override_and_check(document, overrides, effective.warnings, warnings);
  if (done) done = anchor_file_rules(document, anchors_of(host.directory, host.home));
  if (!done) return failure_of(done);
  return json::to_text(document);
}

Result<launcher::Plan> Terms::plan(Caller host) const {
  Settings settings = effective.settings;
  for (auto* entries : {&settings.credentials.files, &settings.credentials.env_vars}) {
    for (CredentialEntry& entry : *entries) entry.mode = CredentialEntry::Mode::deny;
  }
  host.guarded_files = guarded_files;
  host.secret_files = secret_files;
  settings.credentials.aws_pairs.clear();
  settings.network.transparent = false;
  return launcher::make_plan(settings, host, HostFiles(), launcher::host_secret_source());
}

}  // namespace srt::library
