#include "proxy/exchange/exchange.hpp"
#include "proxy/ingress/session.hpp"

namespace srt {
namespace {

using Lack = http::Connection::Lack;

constexpr std::size_t max_request_head = 16 * kib;

// One client's requests, answered in order.
class HttpSession {
 public:
  HttpSession(Client& client, std::unique_ptr<Stream> stream, Timer& deadline)
      : client_(client),
        limits_(client.services.limits),
        connection_(std::move(stream), http::Parser::Kind::request, max_request_head),
        deadline_(deadline) {}

  Task<std::optional<Tunnel>> run() {
    Sequel sequel = co_await serve_request();
    while (sequel == Sequel::keep_alive) {
      connection_.expect_message();
      deadline_.start(limits_.keep_alive);
      idle_ = true;
      sequel = co_await serve_request();
    }
    if (tunnel_origin_) co_return Tunnel{connection_.release_stream(), std::move(tunnel_origin_)};
    if (sequel == Sequel::close) co_await connection_.stream().close_gently(limits_);
    co_return std::nullopt;
  }

 private:
  Task<Sequel> serve_request() {
    auto request = connection_.read_head();
    for (; !request; request = connection_.read_head()) {
      if (request.error() == Lack::malformed) co_return co_await turn_away_unparsable();
      if (request.error() != Lack::blocked || deadline_.expired()) co_return Sequel::drop;
      if (connection_.message_started() && std::exchange(idle_, false)) deadline_.start(limits_.head);
      co_await any_of(connection_.stream().changed(), deadline_);
    }
    if (request->method == "CONNECT") co_return co_await serve_connect(*request);
    Exchange exchange(client_, connection_, std::move(*request));
    co_return co_await exchange.run();
  }

  Task<Sequel> turn_away_unparsable() {
    Attempt attempt(client_, Protocol::http);
    const http::ParseError& error = connection_.error();
    const Refusal refusal{error.too_large ? Cause::head_too_large : Cause::unparsable, std::string(error.what)};
    const http::Head unknown{.keep_alive = false};
    co_return co_await turn_away(attempt, refusal, unknown, connection_);
  }

  Task<Sequel> serve_connect(const http::Head& request) {
    Attempt attempt(client_, Protocol::connect);
    Dialer::Dialled origin = co_await open_origin(attempt, request);
    if (!origin) co_return co_await turn_away(attempt, origin.error(), request, connection_);
    attempt.record_admission();
    connection_.stream().write("HTTP/1.1 200 Connection Established\r\n\r\n");
    tunnel_origin_ = std::move(*origin);
    co_return Sequel::close;
  }

  Task<Dialer::Dialled> open_origin(Attempt& attempt, const http::Head& request) {
    const auto target = http::parse_authority_form(request.target);
    if (!target) co_return refuse(Cause::unparsable, "CONNECT needs HOST:PORT, with a port from 1 to 65535");
    if (request.count("host") > 1) co_return refuse(Cause::bad_request, "a request needs one Host field");
    if (auto judged = attempt.judge(target->host, target->port); !judged) co_return failure_of(judged);
    co_return co_await attempt.dial(connection_.stream());
  }

  Client& client_;
  const Limits& limits_;
  http::Connection connection_;
  Timer& deadline_;
  bool idle_ = false;
  std::unique_ptr<Stream> tunnel_origin_;
};

}  // namespace

Task<std::optional<Tunnel>> serve_http(Client& client, std::unique_ptr<Stream> stream, Timer& deadline) {
  HttpSession session(client, std::move(stream), deadline);
  co_return co_await session.run();
}

}  // namespace srt
