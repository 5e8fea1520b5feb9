#pragma once

#include "proxy/tenancy/compiler.hpp"
#include "proxy/tls/listener_tls.hpp"

namespace srt {

// What a client of a named listener goes through before it speaks.
struct ListenerRules {
  std::string name;
  std::optional<IpSet> proxy_protocol_from;
  std::shared_ptr<const tls::ListenerTls> tls;  // Null if it has none.
  std::vector<std::string> administrators;
  bool takes_logins = true;
};

inline constexpr std::string_view warning_of_ca_in_memory =
    "tlsTerminate has no caCertPath, so its CA is made in memory and will not outlive a restart; "
    "srt-proxy ca makes one that lasts";

// For a workload of the admin API that stands in the way of a reload or an upgrade.
[[nodiscard]] std::unexpected<Error> fail_for_added(std::string_view name, std::string_view why);

// A position in the settings' `listeners`, for a listener that comes from there.
using ListenerNumber = std::optional<std::uint32_t>;

// A workload as the admin API was given it.
struct AddedWorkload {
  WorkloadSettings settings;
  std::string document;
  std::string without_secrets;  // Empty if that is the same.
};

// The settings, made ready for serving: who may come in, and under which workload. A reload replaces it whole. Between
// reloads, only the admin API's part of its directory changes.
class Configuration {
 public:
  using Warnings = std::vector<std::string>;

  // What all clients together are using. It outlasts a reload.
  struct Usage {
    Quota connections;
    Quota buffered_bytes;
    RateLimit new_connections;
  };

  // Reads files, so it may block. The error and the warnings begin with the key at fault. `previous`, unless it is
  // null, hands on its accounts and the admin API's workloads.
  [[nodiscard]] static Result<std::shared_ptr<const Configuration>> build(Settings settings, Surroundings surroundings,
                                                                          const Configuration* previous,
                                                                          Warnings& warnings);

  // The two steps from a request's body to an entry, of which only the second may block.
  [[nodiscard]] Result<AddedWorkload> read_added(std::string_view name, std::string_view body,
                                                 Warnings& warnings) const;
  [[nodiscard]] Result<std::shared_ptr<WorkloadEntry>> compile(AddedWorkload added, const WorkloadEntry* before,
                                                               Warnings& warnings) const;

  [[nodiscard]] Directory& directory() const { return directory_; }
  [[nodiscard]] const Compiler& compiler() const { return *compiler_; }
  [[nodiscard]] const ListenerRules& listener(std::size_t position) const { return listeners_.at(position); }
  [[nodiscard]] const Limits& limits() const { return limits_; }
  [[nodiscard]] Usage& usage() const { return *usage_; }

  // When each authority expires, under the name of the first that has it.
  [[nodiscard]] std::map<std::string, std::time_t> authorities() const;
  // For a workload that the admin API adds. These two belong to the main loop.
  void show_in_metrics(const Workload& workload) const;

 private:
  [[nodiscard]] Result<> add_listeners(const std::vector<ListenerSettings>& listeners);
  [[nodiscard]] Result<> add_workloads(std::vector<WorkloadSettings> workloads, const Configuration* previous,
                                       Warnings& warnings);
  [[nodiscard]] Result<> add_again(const Directory& earlier);
  void add(Directory::Entry entry);
  void show_all_in_metrics();
  void note_authority(const Workload& workload) const;

  Limits limits_;
  std::shared_ptr<Usage> usage_;
  std::vector<ListenerRules> listeners_;
  std::unique_ptr<Compiler> compiler_;
  mutable Directory directory_;
  std::vector<std::shared_ptr<Workload>> unshown_;  // While it is being built: all, in order.
  mutable std::map<std::weak_ptr<certs::Authority>, std::string, std::owner_less<>> authorities_;
};

}  // namespace srt
