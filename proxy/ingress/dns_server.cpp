#include "proxy/ingress/dns_server.hpp"

#include <sys/socket.h>

#include "base/frame.hpp"
#include "proxy/io/socket.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

constexpr std::size_t max_streams = 64;
constexpr std::size_t max_stream_query = 4 * kib;
constexpr Duration patience = 10s;  // For a query to arrive whole, or a reply to be taken.
constexpr int max_waiting_datagrams = 1024;
constexpr std::size_t length_size = 2;

Task<std::optional<std::string>> read_query(Stream& stream, Timer& deadline) {
  const std::string length = co_await stream.peek(length_size, deadline);
  if (length.size() < length_size) co_return std::nullopt;
  const std::size_t size = uint16_at(length, 0);
  if (size > max_stream_query) co_return std::nullopt;
  const std::string framed = co_await stream.peek(length_size + size, deadline);
  if (framed.size() < length_size + size) co_return std::nullopt;
  stream.unread(stream.read().bytes.substr(framed.size()));
  co_return framed.substr(length_size);
}

}  // namespace

void DnsServer::serve_datagrams(Fd socket) {
  jobs_.spawn(answer_datagrams(datagram_sockets_.emplace_back(loop_, std::move(socket))));
}

void DnsServer::serve_stream(Fd& connection) {
  if (auto slot = streams_.take(max_streams)) jobs_.spawn(answer_stream(std::move(connection), std::move(slot)));
}

void DnsServer::answer_waiting() {
  for (Descriptor& socket : datagram_sockets_) {
    for (int answered = 0; answered < max_waiting_datagrams && answer_one(socket);) ++answered;
  }
}

Task<> DnsServer::answer_datagrams(Descriptor& socket) {
  while (true) {
    while (!socket.take_read_turn()) co_await next(socket.changed());
    unless_out_of_memory([&] {
      if (!answer_one(socket)) socket.read_blocked();
    });
  }
}

bool DnsServer::answer_one(Descriptor& socket) {
  sockaddr_storage storage{};
  auto* const client = reinterpret_cast<sockaddr*>(&storage);
  socklen_t client_size = sizeof storage;
  const std::span<char> buffer = loop_.scratch();
  const auto size = ::recvfrom(socket.fd(), buffer.data(), buffer.size(), MSG_DONTWAIT, client, &client_size);
  if (size < 0) return false;
  const std::string reply = respond_(std::string_view(buffer.data(), size));
  if (!reply.empty()) ::sendto(socket.fd(), reply.data(), reply.size(), MSG_DONTWAIT, client, client_size);
  return true;
}

Task<> DnsServer::answer_stream(Fd connection, [[maybe_unused]] Quota::Slot slot) {
  Socket stream(loop_, std::move(connection));
  Timer deadline(loop_);
  for (bool is_taken = true; is_taken;) {
    deadline.start(patience);
    const std::optional<std::string> query = co_await read_query(stream, deadline);
    const std::string reply = query ? respond_(*query) : "";
    if (reply.empty()) co_return;
    stream.queue(std::string{static_cast<char>(reply.size() >> 8), static_cast<char>(reply.size())});
    stream.write(reply);
    is_taken = co_await stream.drain(patience);
  }
}

}  // namespace srt
