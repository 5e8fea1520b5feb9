#pragma once

#include <map>
#include <memory>
#include <optional>

#include "base/fd.hpp"
#include "proxy/exchange/services.hpp"

namespace srt {

// One launcher's part of what its user may have of a shared proxy.
class Ticket {
 public:
  struct Usage {
    Quota attachments;
    Quota sockets;
  };

  Ticket(std::shared_ptr<Usage> usage, Quota::Slot slot) : usage_(std::move(usage)), slot_(std::move(slot)) {}

  [[nodiscard]] bool hold_sockets(std::size_t count, std::size_t limit) {
    return sockets_.grow(usage_->sockets, count, limit);
  }

 private:
  std::shared_ptr<Usage> usage_;
  Quota::Slot slot_;
  Quota::Share sockets_;
};

// A launcher on its way to a worker. That of a private proxy has only its channel.
struct Visitor {
  Fd channel;
  std::optional<std::uint32_t> user;
  std::shared_ptr<Ticket> ticket;
};

// Lets launchers in by the control socket, or tells them why not.
class ControlDesk {
 public:
  [[nodiscard]] std::optional<Visitor> admit(Fd connection, std::size_t attachments_per_user, const Commons& commons);

 private:
  std::map<std::uint32_t, std::weak_ptr<Ticket::Usage>> users_;
};

void record_refused_launcher(const Commons& commons, std::optional<std::uint32_t> user, const Error& why);

}  // namespace srt
