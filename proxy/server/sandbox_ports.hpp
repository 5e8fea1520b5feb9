#pragma once

#include <list>
#include <memory>
#include <optional>

#include "policy/control.hpp"
#include "proxy/sandbox/dns_server.hpp"
#include "proxy/sandbox/name_service.hpp"
#include "proxy/sandbox/socket_source.hpp"
#include "proxy/server/engine.hpp"

namespace srt {

// Serves the sockets of one sandbox, and holds all its state but the workload. It belongs to the engine's own loop:
// each connection's course is settled here, so a worker needs none of it.
class SandboxPorts {
 public:
  SandboxPorts(Loop& loop, Engine& engine, Log& log, std::shared_ptr<Workload> workload);
  SandboxPorts(const SandboxPorts&) = delete;
  SandboxPorts& operator=(const SandboxPorts&) = delete;

  // Fails if the socket is not what its use needs, or the settings do not allow that use.
  [[nodiscard]] Result<> add(control::SocketUse use, Fd socket);

  // For when the sandbox has ended. A client that takes itself to be connected may have sent and gone before we came
  // to it, so this serves what is waiting.
  Task<> finish();

 private:
  using CourseFinder = std::function<std::optional<Course>(const Fd& connection)>;

  [[nodiscard]] Result<> add_listener(control::SocketUse use, Listener listener);
  void accept(Listener listener, Entrance entrance);
  void accept(Listener listener, CourseFinder find_course);
  void accept_for_inside(Listener listener, std::uint16_t port);
  Task<> lead_inside(Arrival arrival, std::uint16_t port);
  [[nodiscard]] std::optional<Course> course_of_redirected(const Fd& connection);
  [[nodiscard]] std::string answer_query(std::string_view query);

  Loop& loop_;
  Engine& engine_;
  Log& log_;
  std::shared_ptr<Workload> workload_;
  NameService names_;
  DnsServer dns_;
  std::optional<SocketSource> source_;
  JobSet entering_{loop_};
  std::list<Acceptor> acceptors_;
};

}  // namespace srt
