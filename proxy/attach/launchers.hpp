#pragma once

#include <map>
#include <memory>
#include <optional>

#include "proxy/record/recorder.hpp"

namespace srt {

// One launcher's part of what its user may have of a shared proxy.
class LauncherShare {
 public:
  struct Usage {
    Quota attachments;
    Quota sockets;
  };

  LauncherShare(std::shared_ptr<Usage> usage, Quota::Slot slot) : usage_(std::move(usage)), slot_(std::move(slot)) {}

  [[nodiscard]] bool hold_sockets(std::size_t count, std::size_t limit) {
    return sockets_.grow(usage_->sockets, count, limit);
  }

 private:
  std::shared_ptr<Usage> usage_;
  Quota::Slot slot_;
  Quota::Share sockets_;
};

// A launcher on its way to a worker. That of a private proxy has only its channel.
struct Launcher {
  Fd channel;
  std::optional<std::uint32_t> user;
  std::shared_ptr<LauncherShare> share;
};

// Lets launchers in by the control socket, or tells them why not.
class LauncherAdmission {
 public:
  [[nodiscard]] std::optional<Launcher> admit(Fd connection, std::size_t attachments_per_user, Recorder& recorder);

 private:
  std::map<std::uint32_t, std::weak_ptr<LauncherShare::Usage>> users_;
};

}  // namespace srt
