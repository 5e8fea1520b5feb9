#pragma once

#include <deque>
#include <map>
#include <span>

#include "launcher/supervisor/frame_link.hpp"
#include "launcher/supervisor/launch.hpp"
#include "launcher/supervisor/live_hosts.hpp"

namespace srt::launcher {

// The socket by which srt-ctl sees a sandbox's refusals and questions, and changes its hosts. Its name is abstract, so
// it leaves no file, and does not exist in the network namespace of any sandbox.
class Console {
 public:
  using Order = std::variant<control::Answer, control::Update>;  // For the proxy.

  explicit Console(const Launch& launch) : launch_(launch) {}
  [[nodiscard]] Result<> open();

  void tell_of(const Violation& violation);
  void ask(control::Ask question);
  void withdraw(std::uint64_t question);
  void rebase(json::Value settings);  // An update from --control-fd.

  void add_interests(std::vector<pollfd>& interests) const;
  // Returns those that are not its own.
  std::span<const pollfd> attend(std::span<const pollfd> found);
  [[nodiscard]] std::vector<Order> take_orders() { return std::exchange(orders_, {}); }
  // For when the proxy has carried out those orders, since a client takes a reply to mean that its change is in force.
  void reply(bool has_network);

 private:
  struct Client {
    FrameLink link;
    std::vector<Result<>> replies;  // That wait for the proxy.
  };

  void accept();
  [[nodiscard]] control::SandboxFacts facts() const;
  void serve(Client& client);
  void answer(const control::Answer& answer);
  [[nodiscard]] Result<> change_host(const control::HostChange& change);
  [[nodiscard]] std::optional<control::Answer> answer_by_changes(const control::Ask& question) const;
  void broadcast(std::string_view frame);

  const Launch& launch_;
  LiveHosts hosts_;
  Fd listener_;
  std::vector<Client> clients_;
  std::deque<Violation> latest_;
  std::map<std::uint64_t, control::Ask> questions_;
  std::vector<Order> orders_;
};

}  // namespace srt::launcher
