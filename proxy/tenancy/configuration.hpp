#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "policy/workloads.hpp"
#include "proxy/tenancy/workload.hpp"
#include "proxy/tls/listener_tls.hpp"

namespace srt {

// What a client of a named listener goes through before it speaks.
struct ListenerRules {
  std::string name;
  std::optional<IpSet> proxy_protocol_from;
  std::optional<tls::ListenerTls> tls;
};

// A position in the settings' `listeners`, for a listener that comes from there.
using ListenerNumber = std::optional<std::uint32_t>;

// The settings, made ready for serving: who may come in, and under which workload. A reload replaces it whole.
class Configuration {
 public:
  struct Inputs {
    Limits defaults;
    std::shared_ptr<const Configuration> previous;  // Whose accounts go on.
    std::shared_ptr<Workload> ready_made;           // In place of one made from the settings, which then name none.
  };
  // What all clients together are using. It outlasts a reload.
  struct Usage {
    Quota connections;
    Quota buffered_bytes;
    RateLimit new_connections;
  };

  // Reads files, so it may block. The error and the warnings begin with the key at fault.
  [[nodiscard]] static Result<std::shared_ptr<const Configuration>> build(const Settings& settings,
                                                                          const Inputs& inputs,
                                                                          std::vector<std::string>& warnings);

  [[nodiscard]] OrRefusal<std::shared_ptr<Workload>> identify(const Identity& client) const;
  [[nodiscard]] bool heeds_login(const Identity& client) const { return matcher_.heeds_login(client); }

  [[nodiscard]] const ListenerRules& listener(std::size_t position) const { return listeners_.at(position); }
  [[nodiscard]] const std::vector<std::shared_ptr<Workload>>& workloads() const { return workloads_; }
  [[nodiscard]] const Limits& limits() const { return limits_; }

  [[nodiscard]] Usage& usage() const { return *usage_; }

 private:
  [[nodiscard]] const Workload* find(std::string_view name) const;
  [[nodiscard]] Result<> add_listener(const ListenerSettings& settings);
  [[nodiscard]] Result<> add_workload(WorkloadSettings settings, std::size_t count, const Inputs& inputs,
                                      std::vector<std::string>& warnings);

  Limits limits_;
  std::shared_ptr<Usage> usage_;
  std::vector<ListenerRules> listeners_;
  WorkloadMatcher matcher_;
  std::vector<std::shared_ptr<Workload>> workloads_;
};

}  // namespace srt
