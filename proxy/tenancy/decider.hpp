#pragma once

#include <memory>

#include "policy/host_lists.hpp"
#include "policy/settings/appliance.hpp"
#include "proxy/io/latest.hpp"
#include "proxy/tenancy/dialect.hpp"

namespace srt {

class DeciderLink;

// A decider, as the workloads that name it know it. Safe to use from any thread.
struct Decider {
  // One run of it, from its hello on.
  struct Session {
    std::optional<HostLists> lists;  // Empty if they are the policy itself.
    bool wants_identity = false;
    std::shared_ptr<DeciderLink> link;
  };

  Dialect dialect;
  DeciderSettings settings;       // Unless it is the command line's.
  Latest<const Session> session;  // Null while it is down.
  bool is_kept_running = false;   // The main loop's.
};

}  // namespace srt
