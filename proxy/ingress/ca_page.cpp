// The one page that the proxy serves to its clients itself: the certificates that they should trust.
#include "proxy/ingress/request_server.hpp"
#include "proxy/protocol/http/serialise.hpp"

namespace srt {

bool RequestServer::is_for_ca(const Client& client, const http::Head& request) {
  constexpr std::string_view scheme = "http://";
  std::string_view rest = request.target;
  if (!client.workload()->parts().trust_bundle || !rest.starts_with(scheme)) return false;
  rest.remove_prefix(scheme.size());
  return client.workload()->serves_ca_at(rest.substr(0, rest.find_first_of(":/")));
}

Task<> RequestServer::serve_ca(Client& client, std::unique_ptr<Stream> stream) {
  http::Connection connection = read_from(client, std::move(stream));
  connection.expect_message(/*bodyless=*/false);
  Timer deadline(loop_, limits_.head);
  auto head = co_await connection.await_head(deadline);
  if (head) co_return co_await send_ca(client, connection, std::move(*head));
  Record record(recorder_, client, Protocol::transparent);
  record.aim(ca_host, 80);
  record.finish({Cause::unparsable, "this host speaks only plain HTTP"});
}

Task<> RequestServer::send_ca(Client& client, http::Connection& connection, http::Head request) {
  const auto absolute = http::parse_absolute_form(request.target);
  const std::string path = absolute ? absolute->path : request.target;
  const RequestFacts facts{&request, &path, /*is_target_read=*/path.starts_with('/')};
  const Admission admission{{*Host::parse(ca_host), 80}, "tlsTerminate"};
  Record record(recorder_, client, Protocol::http, &facts);
  record.aim(ca_host, 80);
  request.keep_alive = false;
  const std::shared_ptr<const std::string> bundle = client.workload()->parts().trust_bundle;
  if (!bundle || path != "/ca.pem" || (request.method != "GET" && request.method != "HEAD")) {
    const Refusal refusal{Cause::bad_request, "there is only GET /ca.pem here"};
    co_await responder_.refuse(record, refusal, request, connection);
    co_return co_await connection.stream().close_gently(limits_);
  }
  record.expect(admission, /*is_direct=*/true);
  record.admit();
  record.status = 200;
  http::Head response = http::text_response(200, bundle->size());
  response.fields = {
      {"Content-Type", "application/x-pem-file"}, {"Cache-Control", "no-store"}, {"Connection", "close"}};
  connection.queue_head(response);
  const std::string_view body = request.method == "GET" ? std::string_view(*bundle) : "";
  connection.queue_body(body);
  record.count(Direction::to_client, body.size());
  const bool sent = co_await connection.drain(limits_.stall);
  if (sent) record.finish();
  if (sent) co_await connection.stream().close_gently(limits_);
}

}  // namespace srt
