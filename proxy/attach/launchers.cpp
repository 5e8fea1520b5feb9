#include "proxy/attach/launchers.hpp"

#include <sys/socket.h>

#include "control/launcher_messages.hpp"
#include "proxy/io/spare_threads.hpp"
#include "proxy/os/sockets.hpp"

namespace srt {

std::optional<Launcher> LauncherAdmission::admit(Fd connection, std::size_t attachments_per_user, Recorder& recorder) {
  const auto send_away = [&](std::optional<std::uint32_t> user, const Error& why) {
    const std::string frame = control::encode(why);
    ::send(connection.get(), frame.data(), frame.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    recorder.refuse_launcher(user, why);
    close_unix_connection(std::move(connection));
    return std::nullopt;
  };
  const Result<std::uint32_t> user = unconfined_user_at(connection.get());
  if (!user) return send_away(std::nullopt, user.error());

  std::erase_if(users_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<LauncherShare::Usage> usage = users_[*user].lock();
  if (!usage) users_[*user] = usage = std::make_shared<LauncherShare::Usage>();
  Quota::Slot slot = usage->attachments.take(attachments_per_user);
  if (!slot) {
    return send_away(*user, {fmt::format("user {} has {} commands attached already (limits.attachmentsPerUser)", *user,
                                         attachments_per_user)});
  }
  return Launcher{std::move(connection), *user, std::make_shared<LauncherShare>(std::move(usage), std::move(slot))};
}

}  // namespace srt
