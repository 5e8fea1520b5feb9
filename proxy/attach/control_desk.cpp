#include "proxy/attach/control_desk.hpp"

#include <sys/socket.h>

#include "policy/control.hpp"
#include "proxy/attach/peer.hpp"
#include "proxy/attach/porter.hpp"

namespace srt {

std::optional<Visitor> ControlDesk::admit(Fd connection, std::size_t attachments_per_user, const Commons& commons) {
  const auto turn_away = [&](std::optional<std::uint32_t> user, const Error& why) {
    const std::string frame = control::encode(why);
    ::send(connection.get(), frame.data(), frame.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    record_refused_launcher(commons, user, why);
    ::shutdown(connection.get(), SHUT_RDWR);
    std::vector<Fd> unread;  // Closing it closes any descriptors that wait in it.
    unread.push_back(std::move(connection));
    close_elsewhere(std::move(unread), nullptr);
    return std::nullopt;
  };
  const Result<std::uint32_t> user = unconfined_user_at(connection.get());
  if (!user) return turn_away(std::nullopt, user.error());

  std::erase_if(users_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Ticket::Usage> usage = users_[*user].lock();
  if (!usage) users_[*user] = usage = std::make_shared<Ticket::Usage>();
  Quota::Slot slot = usage->attachments.take(attachments_per_user);
  if (!slot) {
    return turn_away(*user, {fmt::format("user {} has {} commands attached already (limits.attachmentsPerUser)", *user,
                                         attachments_per_user)});
  }
  return Visitor{std::move(connection), *user, std::make_shared<Ticket>(std::move(usage), std::move(slot))};
}

void record_refused_launcher(const Commons& commons, std::optional<std::uint32_t> user, const Error& why) {
  commons.metrics.attachments_refused->Increment();
  commons.log.debug("deny launcher ({})", cleaned(why.message));
  if (commons.audit == nullptr) return;
  commons.audit->write({.event = "decision",
                        .connection = commons.next_connection_id(),
                        .user_id = user,
                        .outcome = "deny",
                        .cause = name_of(Cause::bad_entry),
                        .reason = why.message});
}

}  // namespace srt
