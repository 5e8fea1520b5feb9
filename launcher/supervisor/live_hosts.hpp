#pragma once

#include "control/console_messages.hpp"
#include "policy/host_set.hpp"

namespace srt::launcher {

// Fails if the entry names a port of allowLocalPorts, to which no list of hosts applies.
[[nodiscard]] Result<> check_no_local_port(const std::string& entry, std::span<const std::uint16_t> local_ports);

// The settings that the proxy is to enforce: the latest ones, with the hosts that the user has added and withdrawn
// since.
class LiveHosts {
 public:
  // `settings` are valid. apply() and settings() need some.
  void rebase(json::Value settings) { settings_ = std::move(settings); }
  [[nodiscard]] bool has_settings() const { return !settings_.is_null(); }

  [[nodiscard]] Result<> apply(const control::HostChange& change);
  [[nodiscard]] json::Value settings() const;

  [[nodiscard]] bool has_added(const Destination& destination) const {
    return added_set_.match(destination) != nullptr;
  }
  [[nodiscard]] bool has_withdrawn(const Destination& destination) const {
    return withdrawn_set_.match(destination) != nullptr;
  }
  [[nodiscard]] const std::vector<std::string>& added() const { return added_; }
  [[nodiscard]] const std::vector<std::string>& withdrawn() const { return withdrawn_; }

 private:
  [[nodiscard]] Result<> check_not_denied(const HostPattern& host) const;

  json::Value settings_;
  std::vector<std::string> added_;
  std::vector<std::string> withdrawn_;  // They are denied, since a wildcard or a rule may allow them too.
  HostSet added_set_, withdrawn_set_;
};

}  // namespace srt::launcher
