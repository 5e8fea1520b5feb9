#pragma once

#include "proxy/admin/admin_server.hpp"
#include "proxy/server/file_watch.hpp"
#include "proxy/server/handover.hpp"
#include "proxy/server/reloader.hpp"
#include "proxy/server/shutdown.hpp"

namespace srt {

// All that changes a proxy with a settings file while it runs: the admin API, reloads, its deciders and upgrades.
class Operations {
 public:
  struct Parts {
    Loop& loop;
    const Options& options;
    Log& log;
    AuditLog* audit;  // May be null.
    Engine& engine;
    ListenerSet& listeners;
    Spawner& spawner;
    Shutdown& shutdown;
    Predecessor* predecessor;  // May be null.
    Signal& hang_up;
    Signal& upgrade;
  };

  // The engine has started. `files` were read after `since`.
  Operations(Parts parts, Reloader::Sources sources, std::set<std::string> files,
             std::chrono::system_clock::time_point since);

  // Before any client is served, and then once they are.
  Task<Result<>> prepare();
  void begin();

  [[nodiscard]] bool has_successor() const { return successor_ != nullptr; }

  // Drains, and has our predecessor do the same.
  Task<> stop();

 private:
  enum class Wish : std::uint8_t { reload, upgrade };

  Task<> enforce(Change change);
  Task<> maintain();
  Task<Wish> next_wish();
  Task<bool> reload();
  Task<> reopen_audit_log();
  Task<Result<>> upgrade();
  Task<Result<>> hand_over();
  Task<std::string> retire();
  Task<> obey_successor();
  Task<> pass_on_hang_ups();

  Parts parts_;
  Loop& loop_ = parts_.loop;
  Engine& engine_ = parts_.engine;
  bool is_serving_ = false;
  std::set<std::string> files_;
  FileWatch watch_{loop_};
  Deciders deciders_{loop_, parts_.log, engine_.metrics(), parts_.spawner};
  Fleet fleet_{loop_, engine_.configuration(), [this](Change change) { return enforce(std::move(change)); }};
  AdminServer admin_{loop_, parts_.log, engine_.metrics(), fleet_};
  Reloader reloader_;
  std::unique_ptr<Successor> successor_;
  JobSet jobs_{loop_};
};

}  // namespace srt
