#pragma once

#include <map>
#include <mutex>

#include "control/attribution.hpp"
#include "libsrt/private_directory.hpp"

namespace srt::library {

// The commands that are wrapped and not yet released, and their settings files. Any thread may use it.
class Roster : public std::enable_shared_from_this<Roster> {
 public:
  struct Entry {
    std::string id;  // May be empty.
    std::shared_ptr<const Attribution> attribution;
    std::shared_ptr<const IgnoreLists> ignored;
  };

  struct Enrolment {
    std::string settings_file;
    std::string name;                   // What the proxy is to call it: its id, if it has one.
    std::shared_ptr<const void> lease;  // Both last as long as this does.
  };

  explicit Roster(std::unique_ptr<PrivateDirectory> directory) : directory_(std::move(directory)) {}

  [[nodiscard]] Result<Enrolment> enrol(Entry entry, std::string_view settings);
  // The latest with that name.
  [[nodiscard]] std::optional<Entry> find(const std::string& name) const;
  void close();  // Removes every file now.

 private:
  using Entries = std::multimap<std::string, Entry>;
  class Lease;

  mutable std::mutex mutex_;
  std::unique_ptr<PrivateDirectory> directory_;
  Entries entries_;
  std::uint64_t count_ = 0;
};

}  // namespace srt::library
