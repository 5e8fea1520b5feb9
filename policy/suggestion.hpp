#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/json.hpp"
#include "policy/host.hpp"
#include "policy/settings/load.hpp"

namespace srt {

// Makes allow lists from the lines of an audit log.
class Suggestion {
 public:
  static constexpr std::size_t max_entries = 1'000'000;

  // A line that cannot be read, as a full disk leaves one, is only counted.
  [[nodiscard]] Result<> note(std::string_view line);

  // `base`, if there is one, with its workloads' allowedDomains replaced and its modes removed.
  [[nodiscard]] Result<json::Value> settings(const LoadedSettings* base, std::vector<std::string>& warnings) const;

 private:
  // What one workload was let through to.
  struct Seen {
    std::set<std::string> destinations;                           // As `host:port`.
    std::map<std::string, std::set<IpAddress>> closed_addresses;  // By destination: those that are not open to all.
    std::set<std::string> reads;  // `host:port/path`, of requests that were only reported.
    std::set<std::string> writes;
    std::set<std::string> sources;
    std::string template_name;
  };

  void note_admission(const json::Value& record, const Destination& destination);
  void note_refusal(const json::Value& record, const Destination& destination);
  static void open_addresses(json::Value& network, const NetworkSettings& before, const Seen& seen,
                             std::vector<std::string>& warnings);
  [[nodiscard]] Result<json::Value> from_nothing(std::vector<std::string>& warnings) const;
  [[nodiscard]] Seen seen_by(std::string_view workload) const;
  [[nodiscard]] Seen reported_under(const WorkloadSettings& base, const Settings& settings,
                                    const std::set<std::string_view>& in_file,
                                    std::vector<std::string>& warnings) const;
  static void fill_in(json::Value& owner, const WorkloadSettings& workload, const Seen& seen,
                      std::vector<std::string>& warnings);

  std::map<std::string, Seen, std::less<>> by_workload_;
  std::map<std::pair<std::string, std::string>, Seen> reported_;  // By template and workload.
  std::set<std::string> enforced_;  // Templates under which something was refused as not listed.
  std::set<std::string> kept_out_;  // Destinations that were refused for their private addresses.
  std::size_t entries_ = 0;
  std::size_t records_ = 0;
  std::size_t unreadable_ = 0;
};

}  // namespace srt
