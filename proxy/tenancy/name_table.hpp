#pragma once

#include <list>
#include <map>
#include <mutex>

#include "policy/settings/network.hpp"
#include "proxy/io/quota.hpp"
#include "proxy/io/stopwatch.hpp"

namespace srt {

// Gives the names of one workload or sandbox synthetic addresses. Safe to use from any thread.
//
// An address is made from a hash of its name, so after a restart the name gets the same one again. It is kept until the
// table needs the room, and in any case for far longer than a client is told to keep it.
class NameTable {
 public:
  static constexpr std::size_t max_names = 65536;
  static constexpr std::chrono::hours time_kept{1};  // After its last use.

  // Empty if there is no room.
  [[nodiscard]] std::optional<IpAddress> address_of(std::string_view name, const SyntheticRanges& ranges, bool is_v4,
                                                    WallTime now);
  [[nodiscard]] std::optional<std::string> name_at(const IpAddress& address, WallTime now);

  // For an upgrade: a line for each address.
  [[nodiscard]] std::string save() const;
  void restore(std::string_view saved);

 private:
  struct Entry {
    std::string name;
    IpAddress address;
    WallTime last_use;
    Quota::Slot place;  // Among the names of all tables.
  };
  using Entries = std::list<Entry>;

  [[nodiscard]] bool make_room(const SyntheticRanges& ranges, WallTime now);
  void add(std::string_view name, const IpAddress& address, WallTime now);
  const Entry& use(Entries::iterator entry, WallTime now);

  mutable std::mutex mutex_;
  Entries entries_;                                                         // Last used last.
  std::map<std::pair<bool, std::string_view>, Entries::iterator> by_name_;  // With whether it is for IPv4.
  std::map<IpAddress, Entries::iterator> by_address_;
};

}  // namespace srt
