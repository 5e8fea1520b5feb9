#include "launcher/supervisor/proxy_link.hpp"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <utility>

#include "launcher/linux/deadline.hpp"
#include "launcher/linux/descriptors.hpp"
#include "launcher/supervisor/listener_check.hpp"

namespace srt::launcher {
namespace {

// Leaves errno set on failure.
Fd connect_to(const Fd& socket_file, bool may_wait) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::ranges::copy(link_to(socket_file.get()), std::begin(address.sun_path));
  Fd channel(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (may_wait ? 0 : SOCK_NONBLOCK), 0));
  const timeval patience{.tv_sec = max_answer_time.count()};  // For room in the listener's queue.
  const bool is_connected = channel &&
                            setsockopt(channel.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) == 0 &&
                            connect(channel.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
  return is_connected ? std::move(channel) : Fd();
}

std::unexpected<Error> out_of_reach(const std::string& socket_path, int error, bool is_at_launch) {
  return fail("cannot reach the shared proxy at {}: {}{}", socket_path, errno_text(error == EAGAIN ? ETIMEDOUT : error),
              is_at_launch ? "; it must run with that --control-socket, writable to you" : "");
}

Result<control::Welcome> await_welcome(ProxyLink& link) {
  for (const Deadline deadline(max_answer_time); link.is_open();) {
    pollfd watched = link.interest();
    if (!deadline.poll({&watched, 1})) return fail("it did not answer within {} s", max_answer_time.count());
    link.receive();
    const auto frame = link.next_frame();
    if (!frame) return fail("it does not speak the control protocol: {}", frame.error().message);
    if (*frame) return control::decode_welcome(**frame);
  }
  return fail("it closed the connection");
}

}  // namespace

Result<ProxyLink> ProxyLink::to_socket(std::string path) {
  ProxyLink link(Fd(), control::max_frame_to_shared_proxy);
  link.socket_file_.reset(open(path.c_str(), O_PATH | O_CLOEXEC));  // So that what is checked is what is dialled.
  if (!link.socket_file_) return out_of_reach(path, errno, /*is_at_launch=*/true);
  if (!S_ISSOCK(status_of(link.socket_file_).st_mode)) return out_of_reach(path, ENOTSOCK, /*is_at_launch=*/true);
  link.socket_path_ = std::move(path);
  return link;
}

Result<control::Welcome> ProxyLink::greet() {
  if (auto dialled = dial(/*is_at_launch=*/true); !dialled) return failure_of(dialled);
  auto welcome = await_welcome(*this);
  return welcome ? welcome : fail("cannot attach to the shared proxy at {}: {}", socket_path_, welcome.error().message);
}

Result<> ProxyLink::dial(bool is_at_launch) {
  const Fd file = std::move(socket_file_);
  Fd channel = connect_to(file, is_at_launch);
  if (!channel) return out_of_reach(socket_path_, errno, is_at_launch);
  if (auto checked = check_listener(channel, file, socket_path_); !checked)
    return fail("will not use the shared proxy at {}: {}", socket_path_, checked.error().message);
  open_on(std::move(channel));
  return {};
}

Result<> ProxyLink::check_size(std::string_view frame) const {
  if (frame.size() - sizeof(std::uint32_t) <= max_sent_frame_) return {};
  return fail("the settings and secrets take {} bytes, and the proxy's limit is {} MiB", frame.size(),
              max_sent_frame_ / mib);
}

Result<> ProxyLink::send(std::string_view frame) {
  if (auto checked = check_size(frame); !checked) return checked;
  write(frame);
  return {};
}

Result<> ProxyLink::attach(control::Attach message, const ProxySockets& sockets) {
  for (const ProxySocket& socket : sockets) message.sockets.push_back(socket.use);
  const std::string frame = control::encode(message);
  if (auto checked = check_size(frame); !checked) return checked;
  std::string_view unsent = frame;
  // So few bytes cannot block. If the proxy has gone already, its last words will tell us why.
  for (std::span rest = sockets; !rest.empty(); unsent.remove_prefix(1)) {
    const auto batch = rest.first(std::min(rest.size(), max_passed_fds));
    rest = rest.subspan(batch.size());
    const auto sent = send_with_fds(fd(), unsent.substr(0, 1), numbers_of(batch));
    if (!sent && errno != EPIPE) return fail("cannot hand the sandbox's ports to srt-proxy: {}", sent.error().message);
  }
  write(unsent);
  return {};
}

}  // namespace srt::launcher
