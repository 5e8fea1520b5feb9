#include "proxy/ingress/dns_server.hpp"

#include "base/frame.hpp"
#include "proxy/io/socket.hpp"
#include "proxy/io/socket_address.hpp"
#include "proxy/io/timer.hpp"
#include "proxy/os/datagram.hpp"

namespace srt {
namespace {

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

void DnsServer::serve_stream(Fd connection, const Endpoint& client, std::shared_ptr<void> place) {
  jobs_.spawn(answer_stream(std::move(connection), client, std::move(place)));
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
  Datagram query;
  if (!query.receive(socket.fd(), loop_.scratch())) return false;
  const std::optional<Endpoint> client = endpoint_of(query.sender());
  if (const std::string reply = client ? respond_(query.bytes(), *client) : ""; !reply.empty()) query.reply(reply);
  return true;
}

Task<> DnsServer::answer_stream(Fd connection, Endpoint client, [[maybe_unused]] std::shared_ptr<void> place) {
  Socket stream(loop_, std::move(connection));
  Timer deadline(loop_);
  for (bool is_taken = true; is_taken;) {
    deadline.start(patience);
    const std::optional<std::string> query = co_await read_query(stream, deadline);
    const std::string reply = query ? respond_(*query, client) : "";
    if (reply.empty()) co_return;
    stream.queue(std::string{static_cast<char>(reply.size() >> 8), static_cast<char>(reply.size())});
    stream.write(reply);
    is_taken = co_await stream.drain(patience);
  }
}

}  // namespace srt
