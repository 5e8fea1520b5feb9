#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/decision.hpp"
#include "policy/settings/settings.hpp"

namespace srt {

inline constexpr std::string_view default_workload = "default";

// Where a listener with this address listens, if that can be told without a lookup.
[[nodiscard]] std::optional<Endpoint> listening_endpoint(std::string_view address);

// A workload with what it inherits from the top level filled in. Its `mode` is set.
[[nodiscard]] WorkloadSettings with_inheritance(WorkloadSettings workload, const Settings& top);

// All of them so. Settings that name none have one, which matches every client.
[[nodiscard]] std::vector<WorkloadSettings> effective_workloads(const Settings& settings);

struct Login {
  std::string user;
  std::string password_hash;  // Written as in the settings.

  bool operator==(const Login&) const = default;
};

// What is known of a client.
struct Identity {
  struct Proofs {
    std::vector<std::string> certificate_names;
    std::optional<Login> login;
  };

  std::string_view listener;  // Empty for one that the settings do not name.
  std::optional<IpAddress> source;
  const Proofs* proofs = nullptr;
  std::optional<std::uint32_t> user_id;  // Of a launcher.
};

// Finds the first workload whose conditions a client meets.
class WorkloadMatcher {
 public:
  void add(const WorkloadSettings& workload);

  // A position in the order of add(). A wrong password for a workload's user is refused, not tried on the next.
  [[nodiscard]] OrRefusal<std::size_t> find(const Identity& client) const;

  // Whether a login could make a difference to find().
  [[nodiscard]] bool heeds_login(const Identity& client) const;

 private:
  struct Conditions {
    std::vector<std::string> listeners;
    std::optional<IpSet> sources;
    std::vector<std::string> client_names;
    std::vector<std::uint32_t> user_ids;
    std::string user;
    std::optional<std::string> password_hash;

    [[nodiscard]] bool met_apart_from_login(const Identity& client) const;
  };

  std::vector<Conditions> workloads_;
};

}  // namespace srt
