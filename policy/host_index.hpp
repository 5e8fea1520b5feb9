#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/text.hpp"
#include "policy/host.hpp"
#include "policy/host_pattern.hpp"
#include "policy/rule_glob.hpp"

namespace srt {

// Finds all the patterns that match a destination, where a HostSet finds the first. Only globs are tried one by one.
class HostIndex {
 public:
  void add(const HostPattern& pattern, std::size_t id);

  // In ascending order.
  [[nodiscard]] std::vector<std::size_t> find(const Destination& destination) const;

 private:
  struct Entry {
    HostPattern::Kind kind;
    std::uint16_t port;
    std::size_t id;
  };

  std::unordered_map<std::string, std::vector<Entry>, TextHash, std::equal_to<>> by_host_;
  std::vector<std::pair<RuleGlob, Entry>> globs_;
};

}  // namespace srt
