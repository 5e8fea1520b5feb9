#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "proxy/io/socket.hpp"

namespace srt {

// Gets sockets of a sandbox's network from its init.
class SocketSource {
 public:
  SocketSource(Loop& loop, Fd channel) : channel_(loop, std::move(channel)) {}

  // A new TCP socket for each address family, or none if init has gone.
  Task<std::vector<Fd>> fetch();

 private:
  Descriptor channel_;
  bool has_asked_ = false;  // One request is out at a time, so the channel never fills. Anyone may take its answer.
};

// Tries each of those sockets on that port of its `localhost`. Null if nothing listens there.
Task<std::unique_ptr<Socket>> connect_inside(Loop& loop, std::vector<Fd> sockets, std::uint16_t port);

}  // namespace srt
