#pragma once

#include <span>
#include <unordered_map>

#include "policy/settings/load.hpp"

namespace srt {

// Several documents of settings, as one. Lists add up. Of two other values the later holds, unless the earlier is the
// strict setting of a switch.
class Combination {
 public:
  // Its keys have been checked, so they have the same types as the others'.
  void add(const json::Value& document, const std::string& profile) { merge(document_, document, "", profile); }

  // Fails if a switch in one would turn off the rules of another.
  [[nodiscard]] Result<> check() const;

  [[nodiscard]] json::Value take_document() { return std::move(document_); }
  [[nodiscard]] std::vector<Contribution> take_contributions() { return std::move(contributions_); }

 private:
  void merge(json::Value& into, const json::Value& value, const std::string& key, const std::string& profile);
  void merge_members(json::Object& into, const json::Object& members, const std::string& key,
                     const std::string& profile);
  void note(const std::string& key, const json::Value& value, const std::string& profile);

  json::Value document_ = json::Object();
  std::vector<Contribution> contributions_;
  std::unordered_map<std::string, std::size_t> places_;  // Among those, of each key that has a single value.
};

// Tells each entry of the file lists which profile it came from. Further entries may have been added at their ends.
void mark_profiles(FilesystemSettings& lists, std::span<const Contribution> contributions);

}  // namespace srt
