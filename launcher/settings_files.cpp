#include "launcher/settings_files.hpp"

#include "base/remedy.hpp"
#include "launcher/additions.hpp"
#include "launcher/linux/host_files.hpp"
#include "launcher/plan/environment.hpp"
#include "launcher/plan/parent_proxies.hpp"
#include "launcher/plan/proxy_plan.hpp"
#include "launcher/rules/path.hpp"
#include "policy/settings/combine.hpp"
#include "policy/settings/profiles.hpp"

namespace srt::launcher {
namespace {

// Those that another launch would trust, though this one does not use them.
std::vector<std::string> idle_profiles(const Caller& caller, bool uses_default_file) {
  const HostFiles host;
  std::vector<std::string> files;
  if (caller.home.empty()) return files;
  if (!uses_default_file) files.push_back(caller.settings_files.front());
  for (const auto& entry :
       host.list(resolve(host, caller.profile_directory).path).value_or(std::vector<DirectoryEntry>())) {
    if (entry.name.ends_with(".yaml")) files.push_back(join(caller.profile_directory, entry.name));
  }
  files = with_what_they_extend(std::move(files), caller.home, read_regular_file);
  std::erase(files, caller.settings_files.front());
  return files;
}

bool has_parent_login(const std::string& path) {
  const auto document = load_document(path, read_regular_file, Program::launcher);
  const json::Value* network = document ? document->find("network") : nullptr;
  const json::Value* parent = network != nullptr ? network->find("parentProxy") : nullptr;
  return parent != nullptr && (parent->text_at("http").contains('@') || parent->text_at("https").contains('@'));
}

// Also one that a later file overrides, or that only another launch would use.
void note_login_files(const LoadedSettings& loaded, Caller& caller) {
  std::vector<std::string> files = caller.settings_files;
  if (!files.empty() && !holds_login(loaded.settings.network.parent_proxy)) files.pop_back();  // It has been read.
  files.insert(files.end(), caller.profile_files.begin(), caller.profile_files.end());
  std::ranges::copy_if(files, std::back_inserter(caller.login_files), has_parent_login);
}

// The shipped profiles name the usual places, and these variables move what would be there.
void follow_base_directories(std::vector<PathEntry>& denies, const Environment& environment) {
  for (const auto& [name, usual] : {std::pair<const char*, std::string_view>("XDG_CONFIG_HOME", "~/.config/"),
                                    {"XDG_DATA_HOME", "~/.local/share/"},
                                    {"XDG_CACHE_HOME", "~/.cache/"}}) {
    const std::string_view moved = find_variable(environment, name).value_or("");
    if (!moved.starts_with('/')) continue;
    for (const PathEntry& deny : std::vector(denies)) {
      if (deny.is_shipped() && deny.text.starts_with(usual))
        denies.push_back({join(moved, deny.text.substr(usual.size())), /*literal=*/true, deny.profile});
    }
  }
}

}  // namespace

Result<LoadedSettings> find_settings(const Options& options, Caller& caller) {
  const Tls tls = tls_under(caller.shared_proxy);
  SettingsSources sources{options.settings_file, options.profiles, caller.home};
  if (!caller.home.empty()) {
    const std::string& usual = caller.settings_files.emplace_back(join(caller.home, ".srt-settings.json"));
    if (!sources.file && HostFiles().kind(usual) != Kind::absent) sources.file = usual;
    sources.profile_directory = caller.profile_directory = join(caller.home, ".srt-profiles");
  }
  if (options.settings_file) caller.settings_files.push_back(seen_from(caller.directory, *options.settings_file));
  auto loaded = load_with_profiles(sources, read_named_file, Program::launcher, tls);
  if (loaded) loaded = with_additions(std::move(*loaded), options.additions, tls);
  if (!loaded) return loaded;
  caller.profile_files = idle_profiles(caller, !options.settings_file);
  for (const std::string& path : loaded->settings.profile_files)
    caller.profile_files.push_back(seen_from(caller.directory, path));
  note_login_files(*loaded, caller);
  mark_profiles(loaded->settings.filesystem, loaded->contributions);
  follow_base_directories(loaded->settings.filesystem.deny_read, caller.environment);
  return loaded;
}

}  // namespace srt::launcher
