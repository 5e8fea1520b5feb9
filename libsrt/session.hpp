#pragma once

#include <atomic>

#include "libsrt/access.hpp"
#include "libsrt/callback_pool.hpp"
#include "libsrt/command.hpp"
#include "libsrt/journal.hpp"
#include "libsrt/proxy_channel.hpp"
#include "libsrt/proxy_setup.hpp"
#include "libsrt/roster.hpp"

namespace srt::library {

// A manager from initialize() to reset(): one proxy and its commands. Any thread may use it, and it throws
// SandboxError.
class Session final : private ProxyChannel::Observer {
 public:
  Session(SandboxPrograms programs, std::shared_ptr<Journal> journal, Callbacks callbacks);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { stop(); }

  Warnings start(const SandboxConfig& config, Monitor monitor);
  void stop();
  [[nodiscard]] bool has_died() const { return !proxy_->health(); }

  Warnings update(const SandboxConfig& config);
  [[nodiscard]] std::shared_ptr<const Terms> terms() const;
  [[nodiscard]] launcher::Plan plan() const;

  [[nodiscard]] Command wrap(std::string_view script, const CommandOptions& options);
  void set_allowed_domains(std::string_view id, const std::vector<std::string>& domains);

 private:
  void request(const std::string& frame, Code if_refused);
  void adopt(std::shared_ptr<const Terms> terms);
  [[nodiscard]] Roster::Entry command_named(const std::string& name) const;

  void asked(control::Ask question) override;
  void withdrawn(std::uint64_t id) override;
  void violated(control::Attributed report) override;
  void lost(std::uint64_t count) override;
  void died(const std::string& why) override;

  const SandboxPrograms programs_;
  const std::shared_ptr<Journal> journal_;
  const std::shared_ptr<const Callbacks> callbacks_;
  const std::shared_ptr<CallbackPool> pool_;

  // These do not change after start().
  std::shared_ptr<const Terms> first_terms_;
  std::optional<ProxySetup> setup_;
  std::string control_socket_;
  std::string sentinel_key_file_;
  bool attaches_on_demand_ = false;
  std::shared_ptr<Roster> roster_;
  std::shared_ptr<ProxyChannel> proxy_;

  std::mutex updating_;  // So that we and the proxy agree on which update came last.
  mutable std::mutex mutex_;
  std::shared_ptr<const Terms> terms_;
  std::atomic<bool> has_started_ = false;
};

}  // namespace srt::library
