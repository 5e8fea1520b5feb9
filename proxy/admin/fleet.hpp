#pragma once

#include <functional>
#include <set>

#include "proxy/io/timer.hpp"
#include "proxy/tenancy/configuration.hpp"

namespace srt {

// A request that the admin API does not carry out.
struct Rejection {
  int status;
  std::string message;  // For 405, the methods that are allowed.
};

template <class T = void>
using OrRejection = std::expected<T, Rejection>;

[[nodiscard]] inline std::unexpected<Rejection> reject(int status, std::string message) {
  return std::unexpected(Rejection{status, std::move(message)});
}

// One workload's coming, going or replacement. One of the two may be null.
struct Change {
  Directory::Entry before, after;
};

// The workloads of the admin API: it adds and removes them, and has them expire. It belongs to the main loop.
class Fleet {
 public:
  // Begins at once, and finishes when nothing is served by the old terms any more.
  using Enforcer = std::function<Task<>(Change)>;

  struct Added {
    Change change;
    std::vector<std::string> warnings;
  };

  Fleet(Loop& loop, std::shared_ptr<const Configuration> configuration, Enforcer enforce)
      : loop_(loop), configuration_(std::move(configuration)), enforce_(std::move(enforce)) {}

  [[nodiscard]] const std::shared_ptr<const Configuration>& configuration() const { return configuration_; }

  // `expiry` is for a workload that another process was given first.
  Task<OrRejection<Added>> put(std::string name, std::string body, std::optional<WallTime> expiry = {});
  Task<OrRejection<>> remove(std::string name);

  // While this exists the workloads are being copied. Additions wait, and removals go on and are made again in the
  // copy.
  class Reload {
   public:
    explicit Reload(Fleet& fleet) : fleet_(fleet) { fleet_.removed_in_reload_.emplace(); }
    Reload(const Reload&) = delete;
    Reload& operator=(const Reload&) = delete;
    ~Reload() { finish(fleet_.configuration_); }

    void finish(std::shared_ptr<const Configuration> copy);

   private:
    Fleet& fleet_;
  };

 private:
  using Compiled = Result<std::shared_ptr<WorkloadEntry>>;

  Task<Compiled> compile(const std::string& name, const std::string& body, Directory::Entry before, Added& added,
                         std::optional<WallTime> expiry);
  [[nodiscard]] OrRejection<> check_room_for(const WorkloadEntry& entry, bool is_new) const;
  void note(const Change& change);
  Task<> expire();

  Loop& loop_;
  std::shared_ptr<const Configuration> configuration_;
  Enforcer enforce_;
  std::optional<std::vector<std::string>> removed_in_reload_;
  std::set<std::pair<WallTime, std::string>> expiries_;
  Event reloaded_, expiry_added_;
  Job<> expirer_{loop_, expire()};
};

}  // namespace srt
