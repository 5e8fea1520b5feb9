#include "proxy/admin/status_pages.hpp"

#include "proxy/io/timer.hpp"
#include "proxy/protocol/http/connection.hpp"
#include "proxy/protocol/http/serialise.hpp"

namespace srt {
namespace {

constexpr Duration time_for_a_scrape = 10s;

std::pair<int, std::string> answer_to(const http::Head& request, const StatusPages& pages) {
  const auto path = std::string_view(request.target).substr(0, request.target.find('?'));
  if (path != "/metrics" && path != "/healthz" && path != "/readyz") {
    return {404, "Try /metrics, /healthz or /readyz.\n"};
  }
  if (request.method != "GET" && request.method != "HEAD") return {405, "Only GET and HEAD.\n"};
  if (path == "/readyz" && !pages.ready) return {503, "draining\n"};
  return {200, path == "/metrics" ? pages.metrics() : "ok\n"};
}

Task<> converse(http::Connection& connection, const StatusPages& pages) {
  Timer never(connection.stream().loop());
  const auto request = co_await connection.await_head(never);
  if (!request) co_return;
  const auto [status, body] = answer_to(*request, pages);
  http::Head response = http::text_response(status, body.size());
  response.fields = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}, {"Connection", "close"}};
  connection.queue_head(response);
  if (request->method != "HEAD") connection.queue_body(body);
  const Limits limits;
  co_await connection.stream().close_gently(limits);
}

}  // namespace

Task<> serve_status(std::unique_ptr<Stream> client, const StatusPages& pages) {
  Loop& loop = client->loop();
  http::Connection connection(std::move(client), http::Parser::Kind::request, 16 * kib);
  co_await race(loop, converse(connection, pages), sleep_for(loop, time_for_a_scrape));
}

}  // namespace srt
