#pragma once

#include "proxy/ingress/relay.hpp"
#include "proxy/protocol/http/connection.hpp"
#include "proxy/protocol/http2/session.hpp"
#include "proxy/request/pipeline.hpp"

namespace srt {

// Reads requests from HTTP/1.1 and HTTP/2, and gives each to the pipeline. It belongs to one worker.
class RequestServer {
 public:
  RequestServer(Loop& loop, const Limits& limits, Drain& drain, Recorder& recorder, Pipeline& pipeline,
                const Responder& responder, Relay& relay)
      : loop_(loop),
        limits_(limits),
        drain_(drain),
        recorder_(recorder),
        pipeline_(pipeline),
        responder_(responder),
        relay_(relay) {}

  [[nodiscard]] http::Connection read_from(const Client& client, std::unique_ptr<Stream> stream) const {
    return {std::move(stream), http::Parser::Kind::request, client.dialect().max_head_under(limits_)};
  }

  // Exactly one is given.
  struct Within {
    const OuterTunnel* tunnel = nullptr;
    std::optional<http::Head>* connect = nullptr;  // For a client that speaks to us as to a proxy.
  };

  // Until the connection ends, or sends a CONNECT. `deadline` is running for the first request.
  Task<> serve_http1(Client& client, http::Connection& connection, Timer& deadline, Within within);
  Task<> serve_inside(Tunnel& tunnel);  // One that has a `reading`.

  // Gives one request of that version the refusal that `record` has ended with.
  Task<> refuse_http1(Record& record, const Refusal& refusal, std::unique_ptr<Stream> stream, Timer& deadline);
  Task<> refuse_http2(Record& record, const Refusal& refusal, std::unique_ptr<Stream> stream, bool secure);

  Task<> serve_ca(Client& client, std::unique_ptr<Stream> stream);  // In ca_page.cpp, as are the next two.

 private:
  Task<> serve_http1_in(std::unique_ptr<Stream> stream, OuterTunnel tunnel);
  Task<> serve_http2(std::unique_ptr<Stream> stream, OuterTunnel tunnel);
  [[nodiscard]] static bool is_for_ca(const Client& client, const http::Head& request);
  Task<> send_ca(Client& client, http::Connection& connection, http::Head request);

  Task<Disposition> serve_next(Client& client, http::Connection& connection, Timer& deadline, Within within, bool idle);
  Task<Disposition> serve_request(Client& client, http::Connection& connection, const OuterTunnel* tunnel,
                                  http::Head&& head);
  Task<> serve_stream(Client& client, std::unique_ptr<http2::Substream> stream, const OuterTunnel& tunnel);
  Task<Disposition> refuse_and_close(Client& client, http::Channel& channel, const OuterTunnel* tunnel, Refusal refusal,
                                     http::Head head);
  Task<bool> refuse_next(Record& record, const Refusal& refusal, http::Channel& channel, Timer& deadline);
  [[nodiscard]] http2::Session::Options http2_options(const Client& client, bool secure) const;

  Loop& loop_;
  const Limits& limits_;
  Drain& drain_;
  Recorder& recorder_;
  Pipeline& pipeline_;
  const Responder& responder_;
  Relay& relay_;
};

// Closes the connection of a client that was not admitted, soon, since it holds a place that no workload is charged
// for.
inline constexpr Duration patience_with_the_refused = 1s;
Task<> dismiss(Stream& stream, const Limits& limits);

}  // namespace srt
