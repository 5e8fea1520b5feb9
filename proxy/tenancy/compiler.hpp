#pragma once

#include "policy/settings/settings.hpp"
#include "proxy/io/latest.hpp"
#include "proxy/tenancy/directory.hpp"

namespace srt {

// What a proxy brings to every version of its settings.
struct Surroundings {
  Limits defaults;
  std::string directory;  // Of the settings file.
  std::string roots;      // Their digest.
  bool has_admin_api = false;
  bool drains_long = false;  // Even with no workloads.

  std::shared_ptr<certs::Authority> authority;  // From --ca-fd or the process that we replace, or else null.
  bool authority_lasts = false;                 // It is from --ca-fd.

  // These come with a decider on the command line, the second only if its flags give it.
  std::shared_ptr<Decider> decider;
  std::shared_ptr<const Parents> parents;
};

// A path in one of the keys that follow the settings file.
[[nodiscard]] std::string beside(const std::string& directory, const std::string& path);

// Makes workloads under one version of the top level and the templates. What does not differ is shared, among them and
// with earlier versions, and so are the pools, certificates and sessions that hang on it. Safe to use from any thread.
class Compiler {
 public:
  using Warnings = std::vector<std::string>;

  // All of these read files, so they may block. `settings` has no workloads, and `previous` and `before` may be null.
  [[nodiscard]] static Result<std::unique_ptr<Compiler>> create(Settings settings, Surroundings surroundings,
                                                                const Limits& limits, bool has_one_workload,
                                                                const Compiler* previous, Warnings& warnings);
  [[nodiscard]] Result<std::shared_ptr<WorkloadEntry>> compile(WorkloadSettings workload,
                                                               std::optional<std::uint32_t> position,
                                                               const WorkloadEntry* before, Warnings& warnings) const;
  [[nodiscard]] Result<std::shared_ptr<WorkloadEntry>> compile_sole(const WorkloadEntry* before,
                                                                    Warnings& warnings) const;

  // Whether compile() would take little time, and read no file.
  [[nodiscard]] bool is_quick(const WorkloadSettings& workload) const;

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const Surroundings& surroundings() const { return surroundings_; }
  [[nodiscard]] std::vector<std::shared_ptr<Workload>> templates() const;
  [[nodiscard]] bool has_template(const std::string& name) const { return bases_.contains(name); }
  [[nodiscard]] std::vector<std::shared_ptr<KeyFile>> key_files() const { return lasting_->key_files.all(); }
  [[nodiscard]] std::vector<std::shared_ptr<Decider>> deciders() const { return lasting_->deciders.all(); }
  // The one that serves wherever the settings name none. Null if none has been needed.
  [[nodiscard]] std::shared_ptr<certs::Authority> unnamed_authority() const;

 private:
  // A template, or the top level alone.
  struct Base {
    std::string fingerprint;
    std::shared_ptr<const HostLists> lists;
    std::shared_ptr<Workload> workload;  // That adds nothing to it.
  };

  // What outlasts a reload.
  struct Lasting {
    Interned<const HostLists> lists;
    Interned<const NetworkPolicy> policies;
    Interned<certs::Authority> authorities;
    Interned<KeyFile> key_files;
    Interned<Decider> deciders;
    Interned<MetricGroup> groups;
    Latest<certs::Authority> generated_authority;
  };

  Compiler(Settings settings, Surroundings surroundings, const Limits& limits, bool has_one_workload);

  [[nodiscard]] Result<> add_bases(const Compiler* previous, Warnings& warnings);
  [[nodiscard]] Result<> add_base(const WorkloadSettings& of, const Base* below, const Compiler* previous,
                                  Warnings& warnings);
  [[nodiscard]] Result<std::shared_ptr<Workload>> build(WorkloadSettings effective, const Base& base,
                                                        const Workload* before, Warnings& warnings) const;
  [[nodiscard]] Workload::Parts with_identity(Workload::Parts parts, const WorkloadSettings& workload,
                                              const Workload* before) const;
  [[nodiscard]] Result<std::shared_ptr<const NetworkPolicy>> policy_for(WorkloadSettings& effective, const Base& base,
                                                                        const std::string& certificates) const;
  [[nodiscard]] Result<std::shared_ptr<certs::Authority>> authority_for(
      const std::optional<TlsTerminateSettings>& settings) const;
  [[nodiscard]] Result<std::shared_ptr<const std::string>> trust_bundle_for(const certs::Authority& authority,
                                                                            const TlsTerminateSettings& settings,
                                                                            Warnings& warnings) const;
  [[nodiscard]] Result<std::shared_ptr<const OriginCertificates>> certificates_for(const NetworkSettings& network,
                                                                                   std::string& digest) const;
  [[nodiscard]] std::shared_ptr<Decider> decider_for(const std::optional<DeciderSettings>& settings) const;
  [[nodiscard]] Result<std::shared_ptr<KeyFile>> key_file_for(const TokenSettings& token) const;

  const Settings settings_;
  const Surroundings surroundings_;
  const Limits limits_;
  const bool has_one_workload_;
  std::shared_ptr<Lasting> lasting_;
  std::map<std::string, Base> bases_;  // By the template's name.

  // By their paths, so that each file is read once.
  mutable Interned<certs::Authority> authorities_;
  mutable Interned<const std::string> trust_bundles_;
  mutable Interned<const certs::KeyPair> key_pairs_;
  mutable Interned<KeyFile> key_files_;
};

}  // namespace srt
