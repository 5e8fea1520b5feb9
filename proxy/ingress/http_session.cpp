#include "proxy/ingress/http_session.hpp"

#include "base/base64.hpp"
#include "proxy/credentials/websocket_filter.hpp"
#include "proxy/exchange/exchange.hpp"
#include "proxy/ingress/connect.hpp"
#include "proxy/ingress/session.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

using Lack = http::Connection::Lack;

Task<std::expected<http::Head, Lack>> read_request(http::Connection& connection, const Limits& limits, Timer& deadline,
                                                   bool idle) {
  while (true) {
    auto head = connection.read_head();
    if (head || head.error() != Lack::blocked || deadline.expired()) co_return head;
    if (connection.message_started() && std::exchange(idle, false)) deadline.start(limits.head);
    co_await any_of(connection.stream().changed(), deadline);
  }
}

std::optional<Login> login_in(const http::Head& head) {
  constexpr std::string_view scheme = "Basic ";
  const std::string* value = head.find("proxy-authorization");
  if (value == nullptr || !starts_with_ignoring_case(*value, scheme)) return std::nullopt;
  const auto decoded = base64::decode(trimmed(std::string_view(*value).substr(scheme.size())));
  if (!decoded) return std::nullopt;
  std::string_view password = *decoded;
  const std::string_view user = take_until(password, ':');
  return make_login(user, password);
}

// If the sequel is a tunnel, it leaves the origin's side of that in `upgraded`.
Task<Sequel> serve_request(Client& client, Request& request, Tunnel& upgraded) {
  Exchange exchange(client, request);
  const Sequel sequel = co_await exchange.run();
  if (sequel != Sequel::tunnel) co_return sequel;
  upgraded.origin = exchange.release_origin();
  // Where there is a secret to hide, no other protocol is offered.
  if (!request.download_filter.empty()) upgraded.filter = std::make_unique<WebSocketFilter>(request.download_filter);
  co_return sequel;
}

}  // namespace

Task<std::optional<Tunnel>> serve_http(Client& client, std::unique_ptr<Stream> stream, Timer& deadline,
                                       const Enclosure* enclosure) {
  const Limits& limits = client.services.limits;
  http::Connection connection(std::move(stream), http::Parser::Kind::request, client.services.max_request_head());
  Tunnel upgraded;
  Sequel sequel = Sequel::keep_alive;

  for (bool idle = false; sequel == Sequel::keep_alive; idle = true) {
    if (idle) deadline.start(limits.keep_alive);
    connection.expect_message(/*bodyless=*/false);
    auto head = co_await read_request(connection, limits, deadline, idle);
    if (!head && head.error() == Lack::malformed) {
      sequel = co_await turn_away_unparsable(client, connection);
      continue;
    }
    if (!head) {
      // An idle client's TLS is ended in good order.
      if (enclosure != nullptr && head.error() == Lack::blocked) connection.stream().finish();
      co_return std::nullopt;
    }
    if (enclosure == nullptr) {
      if (const OrRefusal<> admitted = client.admit(login_in(*head)); !admitted) {
        co_await turn_away_and_close(client, connection, admitted.error(), std::move(*head));
        co_await dismiss(client, connection.stream());
        co_return std::nullopt;
      }
      if (head->method == "CONNECT") co_return co_await serve_connect(client, connection, *head);
    }
    Request request{connection, enclosure, std::move(*head)};
    sequel = co_await serve_request(client, request, upgraded);
  }
  if (sequel == Sequel::tunnel) {
    upgraded.client = connection.release_stream();
    co_return upgraded;
  }
  if (sequel == Sequel::close) co_await connection.stream().close_gently(limits);
  co_return std::nullopt;
}

}  // namespace srt
