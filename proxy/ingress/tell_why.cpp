#include "proxy/ingress/tell_why.hpp"

#include "proxy/exchange/turn_away.hpp"
#include "proxy/http2/session.hpp"
#include "proxy/ingress/opening.hpp"
#include "proxy/ingress/ssh_refusal.hpp"
#include "proxy/ingress/termination.hpp"
#include "proxy/io/timer.hpp"

namespace srt {
namespace {

using namespace std::string_view_literals;

// A client that waits for the server to speak first has its reset this much later.
constexpr Duration wait_for_first_words = 1s;
constexpr std::string_view start_of_http2 = "PRI ";
constexpr std::string_view access_denied_alert = "\x15\x03\x03\x00\x02\x02\x31"sv;

class RefusedConnection {
 public:
  RefusedConnection(Attempt& attempt, const Refusal& refusal)
      : attempt_(attempt), refusal_(refusal), services_(attempt.client().services), deadline_(services_.loop) {}

  Task<> answer(std::unique_ptr<Stream> stream) {
    deadline_.start(is_failure(refusal_.cause) ? Duration() : wait_for_first_words);
    std::string start = co_await stream->peek(1, deadline_);
    const bool is_text = !start.empty() && is_alnum(start.front());
    if (is_text || tls_or_other(start) == Opening::undecided) {
      start = co_await stream->peek(ssh::start_of_banner.size(), deadline_);
    }
    if (start == ssh::start_of_banner) co_return co_await say_last(*stream, ssh::refusal(refusal_.reason));
    if (start == start_of_http2) co_return co_await answer_http2(std::move(stream), /*secure=*/false);
    if (is_text) co_return co_await answer_http1(std::move(stream));
    const bool is_denied_tls = tls_or_other(start) == Opening::tls && !is_failure(refusal_.cause);
    if (is_denied_tls) co_return co_await answer_tls(std::move(stream));
    stream->socket().reset_on_close(true);
  }

 private:
  Task<> say_last(Stream& stream, std::string bytes) {
    stream.write(bytes);
    co_await stream.close_gently(services_.limits);
  }

  // Only where an admitted client would have been shown our certificate too.
  Task<> answer_tls(std::unique_ptr<Stream> stream) {
    const auto host = Host::parse(attempt_.host());
    const bool terminates = host && attempt_.policy() && attempt_.policy()->terminates({*host, attempt_.port()});
    const Quota::Slot slot = terminates ? take_tunnel_slot(attempt_).value_or(nullptr) : nullptr;
    if (!slot) co_return co_await say_last(*stream, std::string(access_denied_alert));

    const tls::Terminator::Terms terms{.authority = *attempt_.workload().authority(),
                                       .host = *host,
                                       .leaf_follows_server_name = false,
                                       .versions = tls::Versions::http1_or_2,
                                       .insist_on_protocol = true};
    deadline_.start(attempt_.policy()->settings().tls_terminate->handshake_timeout);
    auto terminated = co_await services_.terminator.accept(std::move(stream), terms, deadline_);
    if (!terminated) co_return;
    if (terminated->stream->agreed_on_http2())
      co_return co_await answer_http2(std::move(terminated->stream), /*secure=*/true);
    deadline_.start(services_.limits.head);
    co_await answer_http1(std::move(terminated->stream));
  }

  Task<> answer_http1(std::unique_ptr<Stream> stream) {
    http::Connection connection(std::move(stream), http::Parser::Kind::request, services_.max_request_head());
    connection.expect_message(/*bodyless=*/false);
    const bool answered = co_await answer_request(connection);
    if (answered) co_return co_await connection.stream().close_gently(services_.limits);
    connection.socket().reset_on_close(true);
  }

  // Once it has been answered, a client must connect again, and be judged again.
  Task<> answer_http2(std::unique_ptr<Stream> stream, bool secure) {
    Client& client = attempt_.client();
    http2::Session session(std::move(stream), http2::Session::Peer::client,
                           {services_.max_request_head(), [&client] { return client.buffer_budget(); }, [] {}, secure});
    deadline_.start(services_.limits.head);
    for (bool answered = false; !session.ended() && !deadline_.expired();) {
      if (const auto request = session.accept()) {
        answered = co_await answer_request(*request);
      } else if (answered) {
        break;
      } else {
        co_await any_of(session.changed(), deadline_);
      }
    }
    co_await session.close(services_.limits);
  }

  Task<bool> answer_request(http::Channel& channel) {
    auto head = channel.read_head();
    for (; !head && head.error() == http::Channel::Lack::blocked && !deadline_.expired(); head = channel.read_head()) {
      co_await any_of(channel.changed(), deadline_);
    }
    if (!head) co_return false;
    head->keep_alive = false;
    const Sequel sequel = co_await send_refusal(attempt_, refusal_, *head, channel);
    co_return sequel != Sequel::drop;
  }

  Attempt& attempt_;
  const Refusal& refusal_;
  Services& services_;
  Timer deadline_;
};

}  // namespace

Task<> tell_why(Attempt& attempt, Refusal refusal, std::unique_ptr<Stream> stream) {
  attempt.record(refusal);
  RefusedConnection connection(attempt, refusal);
  co_await connection.answer(std::move(stream));
}

}  // namespace srt
