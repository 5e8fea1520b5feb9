#pragma once

#include <sys/types.h>

#include <memory>

#include "base/fd.hpp"

namespace srt {

// A serving proxy forbids itself to run programs. This small process is split off before that, and runs for it only the
// deciders that the settings file names and the proxy's own command line. It ends with the proxy.
class Spawner {
 public:
  // Ends a decider when it is destroyed.
  class Child {
   public:
    Child(Spawner& spawner, std::uint64_t id) : spawner_(spawner), id_(id) {}
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

   private:
    Spawner& spawner_;
    std::uint64_t id_;
  };

  // Call it while there is only one thread. `argv` ends with null.
  [[nodiscard]] static Result<std::unique_ptr<Spawner>> start(const std::string& settings_path, char* const* argv);
  ~Spawner();

  // Neither waits. If the program cannot be run, that is said on standard error and the socket is closed.
  [[nodiscard]] Result<std::unique_ptr<Child>> start_decider(std::string_view command, const Fd& link);
  // The new proxy's process id is the first frame on the channel.
  [[nodiscard]] Result<> start_successor(const Fd& channel);

  // In a proxy that was started so, its end of that channel. Call it before opening any descriptor.
  [[nodiscard]] static Fd take_channel_to_predecessor();

 private:
  Spawner(pid_t pid, Fd socket) : pid_(pid), socket_(std::move(socket)) {}

  [[nodiscard]] Result<> send(std::string_view order, std::span<const int> descriptors);

  pid_t pid_;
  Fd socket_;
  std::uint64_t last_id_ = 0;
};

// Its other end is `theirs`. Only ours does not block.
[[nodiscard]] Result<Fd> make_socket_pair(int type, Fd& theirs);

}  // namespace srt
