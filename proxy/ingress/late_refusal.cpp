// Refusals of clients that take themselves to be connected.
#include "proxy/ingress/tunnel_server.hpp"
#include "proxy/protocol/ssh_refusal.hpp"
#include "proxy/tls/alert.hpp"

namespace srt {
namespace {

// A client that waits for the server to speak first has its reset this much later.
constexpr Duration wait_for_first_words = 1s;

constexpr std::string_view start_of_http2 = "PRI ";

}  // namespace

TunnelServer::Negotiation TunnelServer::refuse_late(Attempt& attempt, Refusal refusal, std::unique_ptr<Stream> stream) {
  attempt.record.finish(refusal);
  Timer deadline(loop_, is_failure(refusal.cause) ? Duration() : wait_for_first_words);
  std::string start = co_await stream->peek(1, deadline);
  const bool is_text = !start.empty() && is_alnum(start.front());
  if (is_text || tls_or_other(start) == Sniffed::undecided)
    start = co_await stream->peek(ssh::start_of_banner.size(), deadline);

  if (start == ssh::start_of_banner) {
    co_await say_last(*stream, ssh::refusal(refusal.reason));
  } else if (start == start_of_http2) {
    co_await requests_.refuse_http2(attempt.record, refusal, std::move(stream), /*secure=*/false);
  } else if (is_text) {
    co_await requests_.refuse_http1(attempt.record, refusal, std::move(stream), deadline);
  } else if (tls_or_other(start) == Sniffed::tls && !is_failure(refusal.cause)) {
    co_await refuse_in_tls(attempt, refusal, std::move(stream));
  } else {
    stream->socket().reset_on_close(true);
  }
  co_return std::nullopt;
}

// Only where an admitted client would have been shown our certificate too.
Task<> TunnelServer::refuse_in_tls(Attempt& attempt, const Refusal& refusal, std::unique_ptr<Stream> stream) {
  const auto host = Host::parse(attempt.record.host());
  const bool terminates = host && attempt.policy && attempt.policy->terminates({*host, attempt.record.port()});
  const Quota::Slot slot = terminates ? take_slot(attempt).value_or(nullptr) : nullptr;
  if (!slot) co_return co_await say_last(*stream, tls::fatal_alert(tls::Alert::access_denied));

  const tls::Terminator::Options options{.authority = *attempt.workload->authority(),
                                         .host = *host,
                                         .leaf_follows_server_name = false,
                                         .versions = tls::Versions::http1_or_2,
                                         .insist_on_protocol = true};
  Timer deadline(loop_, attempt.policy->settings().tls_terminate->handshake_timeout);
  auto terminated = co_await terminator_.accept(std::move(stream), options, deadline);
  if (!terminated) co_return;
  if (terminated->stream->agreed_on_http2()) {
    co_return co_await requests_.refuse_http2(attempt.record, refusal, std::move(terminated->stream), /*secure=*/true);
  }
  deadline.start(limits_.head);
  co_await requests_.refuse_http1(attempt.record, refusal, std::move(terminated->stream), deadline);
}

Task<> TunnelServer::say_last(Stream& stream, std::string bytes) {
  stream.write(bytes);
  co_await stream.close_gently(limits_);
}

}  // namespace srt
