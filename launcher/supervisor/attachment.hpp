#pragma once

#include <functional>
#include <optional>

#include "launcher/linux/deadline.hpp"
#include "launcher/supervisor/proxy_process.hpp"
#include "launcher/supervisor/violation_report.hpp"

namespace srt::launcher {

// One proxy's service of some of the sandbox's sockets. We hold them only until they are handed over, so once the
// proxy has gone, connections are refused.
class Attachment {
 public:
  struct Terms {
    std::function<control::Attach()> message;  // Not called for a command that never uses the network.
    std::string_view loss;                     // What follows if the proxy goes.
    ReportWriter& errors;
    ViolationReport& violations;
    Console& console;
  };

  Attachment(Terms terms, ProxyLink to_shared_proxy) : terms_(std::move(terms)), link_(std::move(to_shared_proxy)) {}
  Attachment(Terms terms, ProxyProcess& own) : terms_(std::move(terms)), process_(&own) {}

  // The first connection or query to one of these hands them over, unless begin() has.
  void listen_on(ProxySockets sockets) { sockets_ = std::move(sockets); }
  [[nodiscard]] Result<> start_process();  // If the proxy is our own, and has not been started.
  [[nodiscard]] Result<> begin();
  // Until the proxy has read all that it ever will, and accepted it.
  [[nodiscard]] Result<control::Ready> await_ready();

  // Replaces any update that the proxy has not been sent yet.
  void update(control::Update update);
  // Whether the proxy has yet to confirm an update. One that it will get with the sockets is as good as in force.
  [[nodiscard]] bool owes_confirmation() const;
  [[nodiscard]] bool is_lost() const { return is_lost_; }
  void answer(const control::Answer& answer);
  void tell_of(const Violation& violation);

  void add_interests(std::vector<pollfd>& interests) const;
  // Returns those that are not its own.
  std::span<const pollfd> attend(std::span<const pollfd> found);

  // Lets the proxy pass on the last that the command sent, and collects the violations that are still on their way.
  // Fails if some may be missing.
  [[nodiscard]] Result<> finish();

 private:
  [[nodiscard]] Result<> attach_on_demand();
  [[nodiscard]] Result<> hand_over();
  [[nodiscard]] Result<> await_answer();
  [[nodiscard]] std::unexpected<Error> not_attached(const Error& why) const;
  [[nodiscard]] Result<> exchange();
  [[nodiscard]] Result<> send_available();
  [[nodiscard]] Result<> take(std::string_view frame);
  [[nodiscard]] Result<> take_welcome(std::string_view frame);
  [[nodiscard]] Result<> let_go(const Deadline& deadline);
  [[nodiscard]] pollfd process_interest() const { return process_ != nullptr ? process_->interest() : pollfd{-1}; }
  void catch_up(const Deadline& deadline);
  void abandon_after(const Result<>& exchanged);
  void abandon(std::string_view why);

  Terms terms_;
  ProxyProcess* process_ = nullptr;  // Null if the proxy is shared.
  ProxyLink link_;
  ProxySockets sockets_;
  bool awaits_welcome_ = false;  // Of a shared proxy that was dialled on demand. It has not got the sockets yet.
  bool has_handed_over_ = false;
  bool is_awaited_ = false;  // Otherwise it falls to us to pass on the warnings of `ready`.
  bool is_lost_ = false;
  std::size_t unconfirmed_ = 0;
  std::optional<control::Update> update_;
  std::optional<control::Ready> ready_;
};

}  // namespace srt::launcher
