#pragma once

#include <memory>

#include "certs/key_pair.hpp"
#include "policy/host_index.hpp"

namespace srt {

// The client certificates that the proxy holds for a workload. Safe to use from any thread.
class OriginCertificates {
 public:
  struct Entry {
    std::string name;  // The path of its certificate.
    std::shared_ptr<const certs::KeyPair> pair;
  };

  void add(const std::vector<HostPattern>& hosts, Entry entry) {
    for (const HostPattern& host : hosts) by_host_.add(host, entries_.size());
    entries_.push_back(std::move(entry));
  }

  // The first for that origin, or null.
  [[nodiscard]] const Entry* find(const Destination& origin) const {
    const std::vector<std::size_t> found = by_host_.find(origin);
    return found.empty() ? nullptr : &entries_[found.front()];
  }

 private:
  HostIndex by_host_;
  std::vector<Entry> entries_;
};

}  // namespace srt
