#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "policy/workloads.hpp"
#include "proxy/exchange/workload.hpp"
#include "proxy/tls/front.hpp"

namespace srt {

// What a client of a named listener goes through before it speaks.
struct Door {
  std::string name;
  std::optional<IpSet> proxy_protocol_from;
  std::optional<tls::Front> tls;
};

// A position in the settings' `listeners`, for a listener that comes from there.
using DoorNumber = std::optional<std::uint32_t>;

// The settings, made ready for serving: who may come in, and under which workload. A reload replaces it whole.
class Directory {
 public:
  struct Materials {
    Metrics& metrics;
    Limits defaults;
    const Directory* previous = nullptr;   // Whose accounts go on.
    std::shared_ptr<Workload> ready_made;  // In place of one made from the settings, which then name none.
  };

  // Reads files, so it may block. The error and the warnings begin with the key at fault.
  [[nodiscard]] static Result<std::shared_ptr<const Directory>> build(const Settings& settings,
                                                                      const Materials& materials,
                                                                      std::vector<std::string>& warnings);

  [[nodiscard]] OrRefusal<std::shared_ptr<Workload>> identify(const Identity& client) const;
  [[nodiscard]] bool heeds_login(const Identity& client) const { return matcher_.heeds_login(client); }

  [[nodiscard]] const Door& door(std::size_t position) const { return doors_.at(position); }
  [[nodiscard]] const std::vector<std::shared_ptr<Workload>>& workloads() const { return workloads_; }
  [[nodiscard]] const Limits& limits() const { return limits_; }

 private:
  [[nodiscard]] const Workload* find(std::string_view name) const;
  [[nodiscard]] Result<> add_door(const ListenerSettings& settings);
  [[nodiscard]] Result<> add_workload(WorkloadSettings settings, std::size_t count, const Materials& materials,
                                      std::vector<std::string>& warnings);

  Limits limits_;
  std::vector<Door> doors_;
  WorkloadMatcher matcher_;
  std::vector<std::shared_ptr<Workload>> workloads_;
};

}  // namespace srt
