#include "proxy/tenancy/compiler.hpp"

#include <sys/stat.h>

#include <filesystem>

#include "base/remedy.hpp"
#include "certs/digest.hpp"
#include "certs/pem.hpp"
#include "policy/workloads.hpp"

namespace srt {
namespace {

constexpr std::size_t max_bundle_file = 16 * mib;

bool adds_nothing(const WorkloadSettings& workload) {
  return workload.network_text.empty() && workload.credentials.inject.empty() && !workload.mode && !workload.decider;
}

std::string as_json(const std::map<std::string, std::string>& labels) {
  json::Object members;
  for (const auto& [name, value] : labels) members.push_back({name, value});
  return labels.empty() ? "" : json::to_text(members);
}

// So that a workload which is put again after a renewal gets the new file.
std::string version_of(const std::string& path) {
  struct stat status{};
  ::stat(path.c_str(), &status);
  return fmt::format("{} {} {}.{} {}{}", status.st_ino, status.st_size, status.st_ctim.tv_sec, status.st_ctim.tv_nsec,
                     path, '\0');
}

void warn_of_masks(const CredentialSettings& credentials, Compiler::Warnings& warnings) {
  if (!has_entries(credentials)) return;
  warnings.emplace_back("credentials.files and credentials.envVars have an effect only under srt-launch");
}

}  // namespace

std::string beside(const std::string& directory, const std::string& path) {
  return path.empty() ? path : (std::filesystem::path(directory) / path).string();
}

Compiler::Compiler(Settings settings, Surroundings surroundings, const Limits& limits, bool has_one_workload)
    : settings_(std::move(settings)),
      surroundings_(std::move(surroundings)),
      limits_(limits),
      has_one_workload_(has_one_workload) {}

Result<std::unique_ptr<Compiler>> Compiler::create(Settings settings, Surroundings surroundings, const Limits& limits,
                                                   bool has_one_workload, const Compiler* previous,
                                                   Warnings& warnings) {
  std::unique_ptr<Compiler> compiler(
      new Compiler(std::move(settings), std::move(surroundings), limits, has_one_workload));
  compiler->lasting_ = previous != nullptr ? previous->lasting_ : std::make_shared<Lasting>();
  if (auto added = compiler->add_bases(previous, warnings); !added) return failure_of(added);
  return compiler;
}

Result<> Compiler::add_bases(const Compiler* previous, Warnings& warnings) {
  if (!settings_.has_workloads && !surroundings_.has_admin_api) return {};
  const WorkloadSettings top{.network = {.denied_domains = settings_.network.denied_domains},
                             .network_text = settings_.network_text};
  if (auto added = add_base(top, nullptr, previous, warnings); !added) return added;
  for (std::size_t at = 0; at < settings_.templates.size(); ++at) {
    Warnings own;
    warn_of_masks(settings_.templates[at].credentials, own);
    const Result<> added = add_base(settings_.templates[at], &bases_.at(""), previous, own);
    for (const std::string& warning : own) warnings.push_back(fmt::format("templates.{}: {}", at, warning));
    if (!added) return fail("templates.{}: {}", at, added.error().message);
  }
  return {};
}

Result<> Compiler::add_base(const WorkloadSettings& of, const Base* below, const Compiler* previous,
                            Warnings& warnings) {
  Base& base = bases_[of.name];
  base.fingerprint = certs::sha256_hex((below != nullptr ? below->fingerprint : "") + ' ' + of.network_text);
  base.lists = *lasting_->lists.get(base.fingerprint, [&] {
    return std::make_shared<HostLists>(of.network.allowed_domains, of.network.denied_domains,
                                       below != nullptr ? below->lists : nullptr);
  });
  const bool was_there = previous != nullptr && previous->bases_.contains(of.name);
  auto workload = build(with_inheritance({.name = of.name, .template_name = of.name}, settings_, HostListsOf::own),
                        base, was_there ? previous->bases_.at(of.name).workload.get() : nullptr, warnings);
  if (!workload) return failure_of(workload);
  base.workload = std::move(*workload);
  return {};
}

bool Compiler::is_quick(const WorkloadSettings& workload) const {
  return adds_nothing(workload) && (!workload.match.token || key_files_.keep(workload.match.token->jwks_path, nullptr));
}

Result<std::shared_ptr<WorkloadEntry>> Compiler::compile(WorkloadSettings workload,
                                                         std::optional<std::uint32_t> position,
                                                         const WorkloadEntry* before, Warnings& warnings) const {
  auto entry = std::make_shared<WorkloadEntry>(workload.name, std::move(workload.match), position);
  if (entry->settings.token) {
    auto keys = key_file_for(*entry->settings.token);
    if (!keys) return fail("match.token.jwksPath: {}", keys.error().message);
    entry->keys = std::move(*keys);
    entry->subjects = before != nullptr && before->subjects ? before->subjects : std::make_shared<Subjects>();
  }
  warn_of_masks(workload.credentials, warnings);
  const Base& base = bases_.at(workload.template_name);
  const Workload* earlier = before != nullptr ? before->workload.get() : nullptr;
  if (adds_nothing(workload)) {
    if (const WorkloadSettings* pattern = template_of(workload, settings_)) add_limits_and_labels(workload, *pattern);
    entry->workload =
        std::make_shared<Workload>(base.workload->policy(), with_identity(base.workload->parts(), workload, earlier));
    return entry;
  }
  auto built = build(with_inheritance(std::move(workload), settings_, HostListsOf::own), base, earlier, warnings);
  if (!built) return failure_of(built);
  entry->workload = std::move(*built);
  return entry;
}

Result<std::shared_ptr<WorkloadEntry>> Compiler::compile_sole(const WorkloadEntry* before, Warnings& warnings) const {
  warn_of_masks(settings_.credentials, warnings);
  auto built = build(sole_workload(settings_), {}, before != nullptr ? before->workload.get() : nullptr, warnings);
  if (!built) return failure_of(built);
  auto entry = std::make_shared<WorkloadEntry>(std::string(default_workload), MatchSettings(), 0);
  entry->workload = std::move(*built);
  return entry;
}

Result<std::shared_ptr<Workload>> Compiler::build(WorkloadSettings effective, const Base& base, const Workload* before,
                                                  Warnings& warnings) const {
  Workload::Parts parts{.decider = decider_for(effective.decider)};
  if (parts.decider && effective.mode == Enforcement::report) return fail("mode: report cannot be used with a decider");
  const WorkloadSettings* pattern = base.workload ? template_of(effective, settings_) : nullptr;
  if (pattern != nullptr && pattern->credentials.inject.size() == effective.credentials.inject.size()) {
    parts.vault = base.workload->parts().vault;
  } else {
    auto vault = Vault::create(effective.network, effective.credentials, {}, warnings);
    if (!vault) return failure_of(vault);
    if (*vault && before != nullptr && before->vault() != nullptr) (*vault)->remember(*before->vault());
    parts.vault = std::move(*vault);
  }
  auto authority = authority_for(effective.network.tls_terminate);
  if (!authority) return failure_of(authority);
  parts.authority = std::move(*authority);
  if (parts.authority) {
    auto bundle = trust_bundle_for(*parts.authority, *effective.network.tls_terminate, warnings);
    if (!bundle) return failure_of(bundle);
    parts.trust_bundle = std::move(*bundle);
  }
  std::string digest;
  auto certificates = certificates_for(effective.network, digest);
  if (!certificates) return failure_of(certificates);
  parts.certificates = std::move(*certificates);
  auto policy = policy_for(effective, base, digest);
  if (!policy) return failure_of(policy);
  return std::make_shared<Workload>(std::move(*policy), with_identity(std::move(parts), effective, before));
}

// What no two workloads share, even if one adds nothing to the other.
Workload::Parts Compiler::with_identity(Workload::Parts parts, const WorkloadSettings& workload,
                                        const Workload* before) const {
  parts.has_template = !workload.template_name.empty();
  const std::string& label = parts.has_template ? workload.template_name : workload.name;
  parts.group = *lasting_->groups.get(label, [&] { return std::make_shared<MetricGroup>(label); });
  parts.account = before != nullptr ? before->parts().account : std::make_shared<Account>(workload.name);
  parts.limits = limits_.for_workload(workload.limits, has_one_workload_);
  parts.labels = as_json(workload.labels);
  return parts;
}

// Pooled connections and TLS sessions belong to a policy, so it also changes with what proved either end of those.
Result<std::shared_ptr<const NetworkPolicy>> Compiler::policy_for(WorkloadSettings& effective, const Base& base,
                                                                  const std::string& certificates) const {
  NetworkSettings& network = effective.network;
  network.require_host_match = network.require_host_match || effective.decider;
  const std::string key =
      fmt::format("{} {} {} {:d}{:d}{:d} {}", surroundings_.roots, certificates, base.fingerprint, network.reports_only,
                  network.require_host_match, network.serves_other_machines, effective.network_text);
  return lasting_->policies.get(certs::sha256_hex(key), [&]() -> Result<std::shared_ptr<const NetworkPolicy>> {
    Result<std::shared_ptr<const Parents>> parents = surroundings_.parents;
    if (!*parents) parents = parents_for(network, /*heeds_variables=*/!surroundings_.decider);
    if (!parents) return failure_of(parents);
    return std::make_shared<NetworkPolicy>(std::move(network), std::move(*parents), nullptr, base.lists);
  });
}

Result<std::shared_ptr<certs::Authority>> Compiler::authority_for(
    const std::optional<TlsTerminateSettings>& settings) const {
  if (!settings) return nullptr;
  const bool is_generated = !settings->ca_cert_path;
  if (is_generated && surroundings_.authority) return surroundings_.authority;
  const auto load = [&] { return certs::Authority::from_settings(*settings); };
  if (is_generated) {
    auto generated = lasting_->authorities.get("", load);
    if (generated) lasting_->generated_authority.store(*generated);
    return generated;
  }
  return authorities_.get(*settings->ca_cert_path + '\0' + *settings->ca_key_path,
                          [&]() -> Result<std::shared_ptr<certs::Authority>> {
                            auto loaded = load();
                            auto chain = loaded ? (*loaded)->chain_as_pem() : failure_of(loaded);
                            if (!chain) return failure_of(chain);
                            return lasting_->authorities.keep(*chain, std::move(*loaded));
                          });
}

std::shared_ptr<certs::Authority> Compiler::unnamed_authority() const {
  return surroundings_.authority ? surroundings_.authority : lasting_->generated_authority.load();
}

// Only certificates are taken from the files, since one may hold a key too.
Result<std::shared_ptr<const std::string>> Compiler::trust_bundle_for(const certs::Authority& authority,
                                                                      const TlsTerminateSettings& settings,
                                                                      Warnings& warnings) const {
  std::string key = fmt::format("{}", static_cast<const void*>(&authority));
  for (const std::string& path : settings.extra_ca_cert_paths) key += '\0' + path;
  return trust_bundles_.get(key, [&]() -> Result<std::shared_ptr<const std::string>> {
    Result<std::string> bundle = authority.chain_as_pem();
    if (!bundle) return failure_of(bundle);
    for (const std::string& path : settings.extra_ca_cert_paths) {
      const Result<std::string> text = read_named_file(path, max_bundle_file);
      const auto certificates = certs::readable_certificates(text.value_or(""));
      if (certificates.empty())
        warnings.push_back(fmt::format("network.tlsTerminate.extraCaCertPaths: {}",
                                       text ? path + " holds no certificate" : text.error().message));
      for (const auto& certificate : certificates) *bundle += certs::to_pem(certificate.get()).value_or("");
    }
    return std::make_shared<std::string>(std::move(*bundle));
  });
}

Result<std::shared_ptr<const OriginCertificates>> Compiler::certificates_for(const NetworkSettings& network,
                                                                             std::string& digest) const {
  if (network.origin_certificates.empty()) return nullptr;
  auto all = std::make_shared<OriginCertificates>();
  for (std::size_t at = 0; at < network.origin_certificates.size(); ++at) {
    const OriginCertificateSettings& entry = network.origin_certificates[at];
    const std::string cert_path = beside(surroundings_.directory, entry.cert_path);
    const std::string key_path = beside(surroundings_.directory, entry.key_path);
    const auto pair = key_pairs_.get(version_of(cert_path) + version_of(key_path),
                                     [&]() -> Result<std::shared_ptr<const certs::KeyPair>> {
                                       auto loaded = certs::KeyPair::load(cert_path, key_path);
                                       if (!loaded) return failure_of(loaded);
                                       return std::make_shared<certs::KeyPair>(std::move(*loaded));
                                     });
    if (!pair) return fail("network.originCertificates.{}.{}", at, pair.error().message);
    digest += certs::to_pem((*pair)->chain.front().get()).value_or("");
    all->add(entry.hosts, {entry.cert_path, *pair});
  }
  return all;
}

std::shared_ptr<Decider> Compiler::decider_for(const std::optional<DeciderSettings>& settings) const {
  if (!settings) return surroundings_.decider;
  DeciderSettings own = *settings;
  own.socket_path = beside(surroundings_.directory, own.socket_path);
  const std::string key =
      fmt::format("{:d}{:d}{}{}{}", own.allow_upgrades, own.plaintext_header_set, own.command, '\0', own.socket_path);
  return *lasting_->deciders.get(key, [&] { return std::make_shared<Decider>(Dialect::for_decider(own), own); });
}

Result<std::shared_ptr<KeyFile>> Compiler::key_file_for(const TokenSettings& token) const {
  return key_files_.get(token.jwks_path, [&]() -> Result<std::shared_ptr<KeyFile>> {
    const std::string path = beside(surroundings_.directory, token.jwks_path);
    std::shared_ptr<KeyFile> file = lasting_->key_files.keep(path, std::make_shared<KeyFile>(path));
    auto read = file->read(/*insists=*/true);
    if (!read) return failure_of(read);
    return file;
  });
}

std::vector<std::shared_ptr<Workload>> Compiler::templates() const {
  std::vector<std::shared_ptr<Workload>> all;
  all.reserve(settings_.templates.size());
  for (const WorkloadSettings& each : settings_.templates) all.push_back(bases_.at(each.name).workload);
  return all;
}

}  // namespace srt
