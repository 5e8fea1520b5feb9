#pragma once

#include <memory>
#include <optional>

#include "policy/control.hpp"
#include "proxy/accept/sessions.hpp"
#include "proxy/attach/porter.hpp"
#include "proxy/sandbox/dns_server.hpp"
#include "proxy/sandbox/name_service.hpp"
#include "proxy/sandbox/socket_source.hpp"

namespace srt {

// Serves the sockets of one sandbox, and the connections that come by them.
class SandboxPorts {
 public:
  SandboxPorts(Services& services, Sandbox& sandbox, std::shared_ptr<const Directory> directory);
  SandboxPorts(const SandboxPorts&) = delete;
  SandboxPorts& operator=(const SandboxPorts&) = delete;

  // Fails if the socket is not what its use needs, or that use takes a launcher that is `trusted`.
  [[nodiscard]] static Result<> check(control::SocketUse use, const Fd& socket, bool trusted);
  // For sockets that have passed that.
  [[nodiscard]] Result<> open(std::span<const control::SocketUse> uses, std::vector<Fd> sockets,
                              std::shared_ptr<void> ticket);

  void follow(std::shared_ptr<const Directory> directory);

  // For when the sandbox has ended. A client that takes itself to be connected may have sent and gone before we came
  // to it, so this serves what is waiting.
  Task<> finish();

 private:
  [[nodiscard]] Porter::Taker taker_for(control::SocketUse use, const Fd& listener);
  void take_proxied(Fd& connection, std::optional<Endpoint> peer, Entrance entrance);
  void take_on_course(Fd& connection, std::optional<Endpoint> peer, std::optional<Course> course);
  Task<> lead_inside(Arrival arrival);
  [[nodiscard]] std::optional<Course> course_of_redirected(const Fd& connection);
  [[nodiscard]] std::optional<Course> course_of_local(const Endpoint& place);
  [[nodiscard]] std::string answer_query(std::string_view query);
  [[nodiscard]] bool host_might_allow(const Host& name, const Question& question) const;
  void record(std::string target, const Refusal& refusal);

  Services& services_;
  Sandbox& sandbox_;
  std::shared_ptr<const Directory> directory_;
  NameService names_;
  DnsServer dns_;
  std::optional<SocketSource> source_;
  Sessions sessions_;
  std::unique_ptr<Porter> porter_;
};

}  // namespace srt
