#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "launcher/linux/process.hpp"
#include "launcher/plan/plan.hpp"
#include "policy/control.hpp"

namespace srt::launcher {

// The srt-proxy of one sandbox. We hold the listeners only until it starts, so if it dies, connections are refused.
class PrivateProxy {
 public:
  PrivateProxy(const ProxyPlan& plan, json::Value network_settings, bool debug, std::vector<Fd> listeners);
  PrivateProxy(const PrivateProxy&) = delete;
  PrivateProxy& operator=(const PrivateProxy&) = delete;
  ~PrivateProxy();

  // Readable when a connection calls for start(); -1 after that.
  [[nodiscard]] int listener(std::size_t index) const { return listeners_.empty() ? -1 : listeners_[index].get(); }
  [[nodiscard]] Result<> start();

  // Waits until the proxy has read all that it ever will, and accepted it.
  [[nodiscard]] Result<control::Ready> await_ready();

  // The proxy's stderr, which copy_messages() passes on to ours; -1 when it is not running.
  [[nodiscard]] int messages() const { return messages_.get(); }
  void copy_messages();

 private:
  [[noreturn]] void execute(int channel, int messages) const;
  bool copy_available_messages();
  [[nodiscard]] std::string pin_mitm_socket();
  void copy_last_messages();

  const ProxyPlan& plan_;
  Fd mitm_socket_;  // Only if it is pinned.
  json::Value settings_;
  bool debug_;
  std::vector<Fd> listeners_;
  Fd channel_;
  Fd messages_;
  std::optional<Child> process_;
};

}  // namespace srt::launcher
