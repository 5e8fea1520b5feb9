#include "proxy/admin/status_pages.hpp"

#include <algorithm>

#include "proxy/io/spare_threads.hpp"
#include "proxy/protocol/http/serialise.hpp"

namespace srt {
namespace {

constexpr std::size_t max_visits = 64;
constexpr Duration time_for_a_scrape = 10s;
constexpr std::size_t scrape_piece = 64 * kib;

// With no text for the metrics.
std::pair<int, std::string_view> status_page_for(const http::Head& request, bool is_ready) {
  const auto path = std::string_view(request.target).substr(0, request.target.find('?'));
  if (path != "/metrics" && path != "/healthz" && path != "/readyz")
    return {404, "Try /metrics, /healthz or /readyz.\n"};
  if (request.method != "GET" && request.method != "HEAD") return {405, "Only GET and HEAD.\n"};
  if (path == "/readyz" && !is_ready) return {503, "draining\n"};
  return {200, path == "/metrics" ? "" : "ok\n"};
}

}  // namespace

void StatusPages::serve(std::unique_ptr<Stream> client) {
  visits_.remove_if([](const Visit& visit) { return !visit.job || visit.job->done(); });
  if (visits_.size() == max_visits) {
    const auto silent = std::ranges::find(visits_, false, &Visit::has_asked);
    visits_.erase(silent != visits_.end() ? silent : visits_.begin());
    metrics_.add(Metrics::Counter::connections_shed);
  }
  Visit& visit = visits_.emplace_back();
  visit.job.emplace(loop_, attend(std::move(client), visit), &finished_);
}

Task<> StatusPages::attend(std::unique_ptr<Stream> client, Visit& visit) {
  http::Connection connection(std::move(client), http::Parser::Kind::request, 16 * kib);
  co_await race(loop_, converse(connection, visit), sleep_for(loop_, time_for_a_scrape));
}

Task<> StatusPages::converse(http::Connection& connection, Visit& visit) {
  Timer never(loop_);
  const auto request = co_await connection.await_head(never);
  if (!request) co_return;
  visit.has_asked = true;
  auto [status, body] = status_page_for(*request, ready_);
  Text text;
  if (body.empty()) text = co_await metrics_text();
  if (text && text->empty()) co_return;  // There was no memory for it.
  if (text) body = *text;
  http::Head response = http::text_response(status, body.size());
  response.fields = {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}, {"Connection", "close"}};
  connection.queue_head(response);
  for (; request->method != "HEAD" && !body.empty(); body.remove_prefix(std::min(body.size(), scrape_piece))) {
    connection.queue_body(body.substr(0, scrape_piece));
    const bool sent = co_await connection.drain(time_for_a_scrape);
    if (!sent) co_return;
    if (body.size() > scrape_piece) co_await sleep_for(loop_, 1ms);
  }
  const Limits limits;
  co_await connection.stream().close_gently(limits);
}

Task<StatusPages::Text> StatusPages::metrics_text() {
  std::shared_ptr<std::string> text = rendering_.empty() ? nullptr : being_rendered_.lock();
  if (!text) {
    being_rendered_ = text = std::make_shared<std::string>();
    rendering_.spawn(render(text));
  }
  while (text->empty() && !rendering_.empty()) co_await next(rendering_.one_finished());
  co_return text;
}

Task<> StatusPages::render(std::shared_ptr<std::string> text) { *text = co_await on_spare_thread(loop_, prepare_()); }

}  // namespace srt
