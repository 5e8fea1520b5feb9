#include "proxy/request/responder.hpp"

#include "proxy/request/refusal_answer.hpp"

namespace srt {

Disposition Responder::prepare(http::Head& response, const http::Head& request, bool request_complete,
                               const Dialect& dialect) const {
  using http::Framing;
  if (response.framing == Framing::chunked || response.framing == Framing::until_close) {
    response.framing = request.is_1_0 ? Framing::until_close : Framing::chunked;
  }
  if (response.status == 204) response.content_length.reset();
  const bool keep =
      request.keep_alive && request_complete && !drain_.has_begun && response.framing != Framing::until_close;
  if (!keep || request.is_1_0) response.fields.push_back({"Connection", keep ? "keep-alive" : "close"});
  if (keep && dialect.announces_keep_alive)
    response.fields.push_back(
        {"Keep-Alive", fmt::format("timeout={}", std::min<Duration>(limits_.keep_alive, 5s) / 1s)});
  return keep ? Disposition::keep_alive : Disposition::close;
}

Task<Disposition> Responder::refuse(Record& record, Refusal refusal, const http::Head& request,
                                    http::Channel& client) const {
  if (client.overflowed()) refusal = out_of_buffers();
  RefusalAnswer answer = answer_for(refusal, request, record.host(), record.client().dialect());
  if (client.can_send()) record.status = static_cast<std::uint16_t>(answer.head.status);
  record.finish(refusal);
  if (client.is_stream() && request.method == "POST" && request.is_grpc()) make_trailers_only(answer);
  const bool may_go_on =
      client.message_complete() && request.method != "CONNECT" && !info_of(refusal.cause).closes_connection;
  const Disposition disposition = prepare(answer.head, request, may_go_on, record.client().dialect());
  client.queue_head(answer.head);
  if (request.method != "HEAD") client.queue_body(answer.body);
  client.queue_end({});
  const bool sent = co_await client.drain(limits_.stall);
  co_return sent ? disposition : Disposition::drop;
}

}  // namespace srt
