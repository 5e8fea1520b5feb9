#pragma once

#include <optional>
#include <string>
#include <vector>

#include "policy/settings/settings.hpp"
#include "proxy/server/listener.hpp"
#include "proxy/server/options.hpp"
#include "proxy/server/systemd.hpp"
#include "proxy/tenancy/configuration.hpp"

namespace srt {

// Every socket that the proxy listens on, from its flags, its settings and its service manager.
class ListenerSet {
 public:
  struct Entry {
    Listener listener;
    ListenerNumber number;
  };

  // Takes over the inherited sockets. Call it before opening any descriptor, which could take the number of one.
  [[nodiscard]] static Result<ListenerSet> inherit(const Options& options);

  // Opens the rest. Only with workloads, or with the flag for it, may they be open to other machines.
  [[nodiscard]] Result<> open(const Options& options, const std::vector<ListenerSettings>& named, bool has_workloads);

  // Whether the flags or the inherited sockets let clients on other machines in. Ask before open().
  [[nodiscard]] bool reaches_beyond_loopback(const Options& options) const;

  [[nodiscard]] std::vector<Entry>& for_clients() { return for_clients_; }
  [[nodiscard]] std::vector<Listener>& for_metrics() { return for_metrics_; }
  [[nodiscard]] std::vector<Listener>& for_launchers() { return for_launchers_; }
  [[nodiscard]] std::vector<Endpoint> endpoints() const;

 private:
  void warn_of_open_access() const;
  [[nodiscard]] Result<> open_all_for_clients(const Options& options, const std::vector<ListenerSettings>& named,
                                              bool any_interface);
  [[nodiscard]] Result<> open_for_launchers(const std::string& path);
  [[nodiscard]] Result<std::vector<Listener>> open_address(std::string_view address, bool any_interface);
  [[nodiscard]] Result<> open_for_clients(std::string_view address, bool any_interface, ListenerNumber number);

  std::vector<systemd::ActivatedSocket> activated_;  // Those that no address has claimed yet.
  std::vector<Entry> for_clients_;
  std::vector<Listener> for_metrics_;
  std::vector<Listener> for_launchers_;
};

}  // namespace srt
