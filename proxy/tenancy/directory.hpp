#pragma once

#include <shared_mutex>

#include "policy/matcher.hpp"
#include "proxy/io/stopwatch.hpp"
#include "proxy/tenancy/tokens.hpp"

namespace srt {

// A workload, with the conditions on which a client belongs to it.
struct WorkloadEntry : Match {
  using Match::Match;

  [[nodiscard]] bool is_from_api() const { return !position; }

  std::shared_ptr<Workload> workload;
  std::shared_ptr<KeyFile> keys;  // These two if it takes tokens.
  std::shared_ptr<Subjects> subjects;

  // These three if it is from the admin API.
  std::string document;
  std::string without_secrets;  // Empty if that is the same.
  std::optional<WallTime> expiry;
};

// All workloads, by name and by what their clients must have. Safe to use from any thread.
class Directory {
 public:
  using Entry = std::shared_ptr<const WorkloadEntry>;

  struct Found {
    std::shared_ptr<Workload> workload;
    std::shared_ptr<Subjects> subjects;  // If the client's token is what matched.
  };

  [[nodiscard]] OrRefusal<Found> identify(const Identity& client,
                                          const WorkloadMatcher::Verifier& verifies = nullptr) const;
  [[nodiscard]] bool heeds_login(const Identity& client) const;

  [[nodiscard]] Entry find(std::string_view name) const;  // Null if there is none.
  // Of those from the admin API, in the order of their names.
  [[nodiscard]] std::vector<Entry> page(std::string_view after, std::size_t count) const;
  void for_each(const std::function<void(const WorkloadEntry&)>& visit) const;
  [[nodiscard]] std::size_t size(bool from_api) const;
  [[nodiscard]] std::optional<std::string> rival_of(const Match& match) const;

  // Each returns the entry that had the name, or null. The second leaves those of the file alone.
  Entry put(Entry entry) noexcept;
  Entry remove(std::string_view name);

 private:
  using Names = std::map<std::string_view, Entry>;

  Entry take_out(Names& names, std::string_view name) noexcept;

  mutable std::shared_mutex mutex_;
  Names from_file_, from_api_;
  WorkloadMatcher matcher_;
};

}  // namespace srt
