#include "proxy/exchange/turn_away.hpp"

#include "proxy/exchange/refusal_answer.hpp"

namespace srt {

Task<Sequel> turn_away(Attempt& attempt, const Refusal& refusal, const http::Head& request, http::Channel& client) {
  attempt.record(refusal);
  return send_refusal(attempt, refusal, request, client);
}

Task<Sequel> send_refusal(const Attempt& attempt, const Refusal& refusal, const http::Head& request,
                          http::Channel& client) {
  const Services& services = attempt.client().services;
  const bool is_connect = request.method == "CONNECT";
  RefusalAnswer answer = answer_for(refusal, request, attempt.host(), services.dialect);
  if (client.is_stream() && request.method == "POST" && request.is_grpc()) make_trailers_only(answer);
  // After a request that was odd in itself, what follows it on the connection is not to be trusted.
  const bool odd = refusal.cause <= Cause::client_left || refusal.cause == Cause::decider_unavailable;
  const Sequel sequel =
      prepare_response(answer.head, request, client.message_complete() && !is_connect && !odd, services);
  client.queue_head(answer.head);
  if (request.method != "HEAD") client.queue_body(answer.body);
  client.queue_end({});
  const bool sent = co_await client.drain(services.limits.stall);
  co_return sent ? sequel : Sequel::drop;
}

Task<Sequel> turn_away_and_close(Client& client, http::Channel& channel, Refusal refusal, http::Head request) {
  Attempt attempt(client, request.method == "CONNECT" ? Protocol::connect : Protocol::http);
  request.keep_alive = false;
  co_return co_await turn_away(attempt, refusal, request, channel);
}

Task<Sequel> turn_away_unparsable(Client& client, http::Channel& channel) {
  const http::ParseError& error = channel.error();
  const Cause cause = error.too_large ? Cause::head_too_large : Cause::unparsable;
  return turn_away_and_close(client, channel, {cause, std::string(error.what)}, {});
}

}  // namespace srt
