#include "launcher/linux/proxy/sockets.hpp"

#include <algorithm>
#include <array>

#include "base/units.hpp"

namespace srt::launcher {
namespace {

// The sockets travel in batches, with a byte for the role of each. This follows the last.
constexpr char end_of_sockets = 'L';

}  // namespace

Result<> send_sockets(int channel, const Result<ProxySockets>& opened) {
  if (!opened) return send_with_fds(channel, opened.error().message, {});
  for (std::span sockets = *opened; !sockets.empty();) {
    const auto batch = sockets.first(std::min(sockets.size(), max_passed_fds));
    sockets = sockets.subspan(batch.size());
    std::string roles;
    for (const ProxySocket& socket : batch) roles += static_cast<char>(socket.use.role);
    if (sockets.empty()) roles += end_of_sockets;
    if (auto sent = send_with_fds(channel, roles, numbers_of(batch)); !sent) return sent;
  }
  return {};
}

Result<ProxySockets> receive_sockets(int channel) {
  ProxySockets sockets;
  for (std::array<char, 1 * kib> bytes{}; std::ranges::count(bytes, end_of_sockets) == 0;) {
    std::vector<Fd> batch;
    const long size = receive_with_fds(channel, bytes, batch);
    if (size == 0 || (size < 0 && errno == ECONNRESET)) return ProxySockets();
    if (size < 0) return fail_errno("cannot receive the sandbox's ports");
    if (batch.empty()) return fail("{}", std::string_view(bytes.data(), size));
    for (std::size_t i = 0; i < batch.size(); ++i) {
      sockets.push_back({{static_cast<control::Role>(bytes.at(i))}, std::move(batch[i])});
    }
  }
  return sockets;
}

std::vector<int> numbers_of(std::span<const ProxySocket> sockets) {
  std::vector<int> numbers;
  for (const ProxySocket& socket : sockets) numbers.push_back(socket.fd.get());
  return numbers;
}

}  // namespace srt::launcher
