#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "policy/settings/settings.hpp"
#include "proxy/server/gateway_ports.hpp"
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

  // In place of that: a socket that our predecessor had for this address. Those that open() does not need are closed.
  [[nodiscard]] Result<> take_over(std::string address, Fd socket);

  // Opens the rest. Only with workloads, or with the flag for it, may they be open to other machines.
  [[nodiscard]] Result<> open(const Options& options, const std::vector<ListenerSettings>& named, bool has_workloads);

  // Whether the flags or the inherited sockets let clients on other machines in. Ask before open().
  [[nodiscard]] bool reaches_beyond_loopback(const Options& options) const;

  [[nodiscard]] std::vector<Entry>& for_clients() { return for_clients_; }
  [[nodiscard]] std::vector<Listener>& for_metrics() { return for_metrics_; }
  [[nodiscard]] std::vector<Listener>& for_launchers() { return for_launchers_; }
  [[nodiscard]] std::vector<Entry>& for_administrators() { return for_administrators_; }
  [[nodiscard]] std::vector<GatewayPorts::Port>& for_gateway() { return for_gateway_; }
  [[nodiscard]] const std::vector<Endpoint>& endpoints() const { return endpoints_; }

  // Each one's address and descriptor, which is valid for as long as whoever took the socket accepts on it.
  [[nodiscard]] const std::vector<std::pair<std::string, int>>& opened() const { return opened_; }
  // Whether the files of the Unix sockets go when this does.
  void own_files(bool are_ours);

 private:
  void warn_of_open_access() const;
  [[nodiscard]] Result<> open_all_for_clients(const Options& options, const std::vector<ListenerSettings>& named,
                                              bool any_interface);
  [[nodiscard]] Result<std::vector<Listener>> open_unix(std::string_view flag, const std::string& path,
                                                        bool for_owner_alone);
  [[nodiscard]] Result<> open_for_gateway(const ListenerSettings& settings, std::uint32_t number, bool any_interface);
  void note(std::string address, const Listener& listener);
  [[nodiscard]] Result<std::vector<Listener>> open_address(std::string_view address, bool any_interface,
                                                           bool for_owner_alone = false);
  [[nodiscard]] Result<> open_into(std::vector<Entry>& entries, std::string_view address, bool any_interface,
                                   ListenerNumber number);

  std::vector<systemd::ActivatedSocket> activated_;  // Those that no address has claimed yet.
  std::vector<Entry> for_clients_;
  std::vector<Listener> for_metrics_;
  std::vector<Listener> for_launchers_;
  std::vector<Entry> for_administrators_;
  std::vector<GatewayPorts::Port> for_gateway_;
  std::multimap<std::string, Listener, std::less<>> taken_over_;  // By address, until that is opened.
  std::vector<std::pair<std::string, int>> opened_;
  std::vector<Endpoint> endpoints_;
};

}  // namespace srt
