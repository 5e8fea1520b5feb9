#include "proxy/server/settings_file.hpp"

#include <algorithm>

#include "base/fd.hpp"
#include "base/remedy.hpp"
#include "policy/settings/profiles.hpp"

namespace srt {
namespace {

void add_files(std::set<std::string>& files, const std::string& path, const NetworkSettings& network) {
  if (const auto& tls = network.tls_terminate; tls && tls->ca_cert_path)
    files.insert({*tls->ca_cert_path, *tls->ca_key_path});
  if (const auto& tls = network.tls_terminate)
    files.insert(tls->extra_ca_cert_paths.begin(), tls->extra_ca_cert_paths.end());
  for (const OriginCertificateSettings& each : network.origin_certificates) {
    files.insert({beside(directory_of(path), each.cert_path), beside(directory_of(path), each.key_path)});
  }
}

}  // namespace

Result<Settings> read_settings_file(const std::string& path, std::vector<std::string>& warnings) {
  auto loaded = load_with_profiles({path}, read_named_file, Program::proxy);
  if (!loaded) return failure_of(loaded);
  warnings.insert(warnings.end(), loaded->warnings.begin(), loaded->warnings.end());
  return std::move(loaded->settings);
}

Result<std::shared_ptr<const Configuration>> build_configuration(const std::string& path, Settings settings,
                                                                 Surroundings surroundings,
                                                                 const Configuration* previous,
                                                                 std::vector<std::string>& warnings) {
  std::vector<std::string> found;
  surroundings.directory = directory_of(path);
  auto configuration = Configuration::build(std::move(settings), std::move(surroundings), previous, found);
  for (const std::string& warning : found) warnings.push_back(fmt::format("{}: {}", path, warning));
  if (!configuration) return fail("{}: {}", path, configuration.error().message);
  return configuration;
}

std::string directory_of(const std::string& path) {
  return path.contains('/') ? path.substr(0, path.rfind('/') + 1) : ".";
}

std::set<std::string> files_of(const std::string& path, const Settings& settings) {
  std::set<std::string> files{path};
  files.insert(settings.profile_files.begin(), settings.profile_files.end());
  for (const ListenerSettings& listener : settings.listeners) {
    if (listener.tls)
      files.insert({listener.tls->cert_path, listener.tls->key_path, listener.tls->client_ca_path.value_or(path)});
  }
  const auto add = [&](const NetworkSettings& network) { add_files(files, path, network); };
  add(settings.network);
  for (const auto* list : {&settings.templates, &settings.workloads})
    std::ranges::for_each(*list, add, &WorkloadSettings::network);
  return files;
}

std::set<std::string> files_that_may_mend(const std::string& path, const Configuration& running) {
  FileReader* const read = [](const std::string& file, std::size_t limit) { return read_regular_file(file, limit); };
  const std::vector<std::string> profiles = with_what_they_extend({path}, "", *read);
  std::set<std::string> files(profiles.begin(), profiles.end());
  const auto add = [&](const WorkloadSettings& workload) {
    add_files(files, path, workload.network);
    if (workload.match.token) files.insert(beside(directory_of(path), workload.match.token->jwks_path));
  };
  if (const auto loaded = load_with_profiles({path}, *read, Program::proxy))
    std::ranges::for_each(loaded->settings.workloads, add);
  constexpr std::size_t at_a_time = 256;
  const Directory& directory = running.directory();
  for (auto page = directory.page("", at_a_time); !page.empty(); page = directory.page(page.back()->name, at_a_time)) {
    for (const Directory::Entry& entry : page) {
      std::vector<std::string> given_before;
      if (const auto added = running.read_added(entry->name, entry->document, given_before)) add(added->settings);
    }
  }
  return files;
}

FixedSettings::FixedSettings(const Settings& settings)
    : listeners_(settings.listeners), has_workloads_(settings.has_workloads) {}

bool FixedSettings::has_same_listeners(const Settings& next) const {
  const auto fixed_part = [](const ListenerSettings& each) {
    return std::tuple(each.name, each.address, each.administrators.has_value(), each.is_gateway, each.is_for_dns);
  };
  return std::ranges::equal(listeners_, next.listeners, {}, fixed_part, fixed_part);
}

void FixedSettings::keep_listeners_in(Settings& next) const {
  if (!has_same_listeners(next)) next.listeners = listeners_;
}

Result<> FixedSettings::admit(const Settings& next) const {
  if (!has_same_listeners(next))
    return fail("listeners: their names, addresses, order and use change only with a restart or an upgrade");
  // Listeners that were opened to other machines on the strength of them would then admit anybody.
  if (has_workloads_ && !next.has_workloads) return fail("workloads: doing without them takes a restart");
  return {};
}

}  // namespace srt
