#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/fd.hpp"
#include "policy/ip_address.hpp"

namespace srt {

// A listening stream socket, or the UDP socket beside one.
struct Listener {
  // Removes the file of a Unix socket that we made, unless it has been replaced.
  class SocketFile {
   public:
    SocketFile(std::string path, bool is_ours);
    SocketFile(const SocketFile&) = delete;
    SocketFile& operator=(const SocketFile&) = delete;
    ~SocketFile();

    void set_ours(bool is_ours) { is_ours_ = is_ours; }

   private:
    std::string path_;
    std::uint64_t inode_;
    bool is_ours_;
  };

  // `address` is HOST:PORT or unix:PATH. HOST must be loopback unless `any_interface`.
  [[nodiscard]] static Result<Listener> open(std::string_view address, bool any_interface,
                                             bool for_owner_alone = false);
  [[nodiscard]] static Result<Listener> open_datagrams(const Endpoint& endpoint);
  // A socket that another process opened for that address. Its file is not ours yet.
  [[nodiscard]] static Result<Listener> take_over(std::string_view address, Fd socket);
  // Whether `address` is spelt as open() or systemd: needs it.
  [[nodiscard]] static Result<> check(std::string_view address);
  [[nodiscard]] static Result<Listener> adopt(Fd socket);

  Fd socket;
  std::string name;  // As in the ready line.
  std::optional<Endpoint> endpoint;
  std::unique_ptr<SocketFile> file;
};

}  // namespace srt
