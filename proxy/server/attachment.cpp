#include "proxy/server/attachment.hpp"

#include <sys/socket.h>

#include "certs/pem.hpp"
#include "policy/settings/load.hpp"

namespace srt {

Attachment::Attachment(Loop& loop, Fd channel)
    : loop_(loop), channel_(loop, std::move(channel)), frames_(control::max_frame_size) {}

Task<Result<std::string_view>> Attachment::receive() {
  while (true) {
    auto frame = frames_.next();
    if (!frame) co_return failure_of(frame);
    if (*frame) co_return **frame;

    while (!channel_.take_read_turn()) co_await next(channel_.changed());
    const auto count = receive_with_fds(channel_.fd(), loop_.scratch(), passed_);
    if (count == 0) co_return fail("the launcher closed the control channel");
    if (count < 0 && (errno != EAGAIN || channel_.hung_up())) co_return fail_errno("cannot read the control channel");
    if (passed_.size() > max_passed_fds) co_return fail("the launcher sent too many descriptors");
    if (count < 0) channel_.read_blocked();
    if (count > 0) frames_.feed(std::string_view(loop_.scratch().data(), count));
  }
}

Task<bool> Attachment::send(std::string frame) {
  for (std::string_view rest = frame; !rest.empty();) {
    while (!channel_.writable() && !channel_.hung_up()) co_await next(channel_.changed());
    const auto count = ::send(channel_.fd(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && (errno != EAGAIN || channel_.hung_up())) co_return false;
    if (count < 0) channel_.write_blocked();
    if (count > 0) rest.remove_prefix(count);
  }
  co_return true;
}

Task<Result<Attachment::Sandbox>> Attachment::receive_sandbox() {
  Result<std::string_view> frame = co_await receive();
  if (!frame) co_return failure_of(frame);
  auto message = control::decode_attach(*frame);
  if (!message) co_return failure_of(message);
  auto loaded = read_settings(std::move(message->settings), "the launcher's settings", Program::proxy);
  if (!loaded) co_return failure_of(loaded);
  if (passed_.size() != control::attached_listeners) co_return fail("the launcher sent {} listeners", passed_.size());

  certs::load_configuration();  // The command may be able to change it later.
  auto workload = Workload::from(std::move(loaded->settings.network));
  if (!workload) co_return failure_of(workload);
  if (const certs::Authority* authority = (*workload)->authority()) {
    auto certificate = certs::to_pem(authority->certificate());
    if (!certificate) co_return failure_of(certificate);
    ready_.ca_certificate = std::move(*certificate);
  }
  Sandbox sandbox{std::move(*workload)};
  for (Fd& socket : std::exchange(passed_, {})) {
    auto listener = Listener::adopt(std::move(socket));
    if (!listener) co_return failure_of(listener);
    sandbox.listeners.push_back(std::move(*listener));
  }
  co_return sandbox;
}

// No message may follow the first, so anything at all is the end.
Task<> Attachment::end() {
  const bool sent = co_await send(control::encode(ready_));
  if (sent) co_await receive();
}

}  // namespace srt
