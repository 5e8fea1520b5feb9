#include "proxy/request/exchange.hpp"

#include "proxy/io/timer.hpp"
#include "proxy/protocol/http/connection.hpp"
#include "proxy/request/phases.hpp"

namespace srt {
namespace {

using http::Framing;
using NoInput = http::Channel::NoInput;

constexpr std::size_t max_queued = 256 * kib;  // Reached only when a filter makes more of a body than was read.
constexpr Duration silence_before_probe = 500ms;
// A client may be waiting for a line whose last letters begin a secret by chance. The lines of wrapped text come
// faster.
constexpr Duration pause_after_line = 1s;

bool logs_in_the_connection(const http::Head& head, std::string_view field) {
  bool found = false;
  head.for_each_item(field, [&](std::string_view item) {
    found = found || starts_with_ignoring_case(item, "NTLM") || starts_with_ignoring_case(item, "Negotiate");
  });
  return found;
}

std::unexpected<Refusal> explain_silence(http::Channel& origin) {
  const auto why = origin.is_stream() ? std::nullopt : origin.connection()->stream().why_rejected();
  if (why) return refuse(Cause::tls_failed, fmt::format("TLS to the origin failed: {}", *why));
  return refuse(Cause::bad_response, "the origin closed the connection without a response");
}

bool is_blocked(const std::expected<std::string_view, NoInput>& piece) {
  return !piece && piece.error() == NoInput::blocked;
}

template <class Outcome>
Task<Outcome> once_reset(http::Channel& stream, Outcome outcome) {
  while (stream.can_send()) co_await next(stream.changed());
  co_return outcome;
}

// The messages of one turn of the loop go out in a row, with no other work between them. The kernel's send path then
// stays in the cache, and a peer that several are for is woken once. HTTP/2 gathers its streams' frames by itself.
Task<bool> flush_message(http::Channel& sink) {
  if (sink.is_stream()) co_return sink.flush();
  co_await OthersFirst();
  const bool sent = sink.flush();
  co_await OthersFirst();
  co_return sent;
}

void show_to_filter(const Attempt& attempt, const http::Head& response) {
  if (!attempt.filter_ruling) return;
  Fields fields = response.fields;
  if (response.content_length) fields.push_back({"Content-Length", std::to_string(*response.content_length)});
  attempt.filter_ruling->tell_of_response(response.status, fields);
}

}  // namespace

Task<OrRefusal<Disposition>> Exchange::run() {
  origin_.expect_message(/*bodyless=*/request_.head.method == "HEAD");
  origin_.queue_head(request_.head);
  origin_.queue_body(sent_.bytes());
  request_.invite_body();
  if (request_.head.framing == Framing::no_body) request_sent_ = co_await flush_message(origin_);
  co_return co_await race(loop_, relay_response(), attend_to_client());
}

// Sends what is left of the request, then keeps watch. It finishes only if the client ends the exchange.
Task<OrRefusal<Disposition>> Exchange::attend_to_client() { return request_sent_ ? await_departure() : send_request(); }

Task<OrRefusal<Disposition>> Exchange::send_request() {
  Copied copied = Copied::source_broken;
  if (queue_upload(std::exchange(request_.body_read_early, {}))) copied = co_await upload();
  if (copied == Copied::whole) request_.loan.give_back();  // The answer may stream for minutes.
  if (over_budget_ && !responding_) co_return std::unexpected(*over_budget_);
  if (over_budget_) record_.finish(*over_budget_);
  if (copied == Copied::source_malformed && !responding_) {
    co_return refuse(Cause::unparsable, std::string(client_.error().what));
  }
  // An origin that stops reading may still have an answer, unless it has merely stalled.
  request_sent_ = copied == Copied::whole;
  if (request_sent_ || (copied == Copied::sink_failed && !origin_.can_send())) {
    co_return co_await await_departure();
  }
  if (copied == Copied::sink_failed)
    record_.finish({Cause::bad_response, "the origin stopped taking the request's body"});
  if (copied == Copied::source_malformed) record_.finish({Cause::unparsable, std::string(client_.error().what)});
  co_return Disposition::drop;
}

// A client that resets is noticed even while its upload is held up.
Task<Exchange::Copied> Exchange::upload() {
  return race(loop_, copy_body(client_, origin_), once_reset(client_, Copied::source_broken));
}

Task<OrRefusal<Disposition>> Exchange::await_departure() {
  return client_.is_stream() ? once_reset<OrRefusal<Disposition>>(client_, Disposition::drop) : await_close();
}

// A client that has gone looks like one that has only half-closed, and is waiting, until it is sent something.
Task<OrRefusal<Disposition>> Exchange::await_close() {
  Socket& socket = client_.socket();
  while (!socket.peer_finished()) co_await next(socket.changed());

  Timer patience(loop_, silence_before_probe);
  bool probed = false;
  for (auto seen = pieces_relayed_; socket.can_send();) {
    if (patience.expired()) {
      const bool silent = std::exchange(seen, pieces_relayed_) == pieces_relayed_ && socket.backlog() == 0;
      if (silent && std::exchange(probed, true)) break;
      if (silent) probe_client();
      patience.start(probed ? limits_.abandoned : silence_before_probe);
    }
    co_await any_of(socket.changed(), patience);
  }
  co_return Disposition::drop;
}

// In mid-response there is nothing to send. Then the origin is shown what we saw, and left to draw its conclusion.
void Exchange::probe_client() {
  if (!responding_) return client_.connection()->send_start_of_response();
  origin_told_of_end_ = true;
  origin_.connection()->stream().finish();
}

Task<OrRefusal<Disposition>> Exchange::relay_response() {
  OrRefusal<http::Head> response = co_await read_final_head();
  if (!response) co_return failure_of(response);
  if (response->status == 101) co_return co_await switch_protocols(*response);
  OrRefusal<std::string> start_of_body;
  if (filter_.hides_credentials()) start_of_body = co_await read_start_of_body(*response);
  if (!start_of_body) co_return failure_of(start_of_body);
  OrRefusal<Disposition> disposition = begin_response(*response, *start_of_body);
  if (!disposition) co_return disposition;

  const Copied copied = co_await copy_body(origin_, client_);
  if (copied != Copied::whole) co_return co_await cut_response(copied, response->framing);
  record_.finish();
  origin_reusable_ = response->keep_alive && request_sent_ && !origin_told_of_end_;
  co_return disposition;
}

Task<OrRefusal<http::Head>> Exchange::read_final_head() {
  for (int interim = 0; interim <= http::max_interim_responses;) {
    auto head = origin_.read_head();
    heard_from_origin_ = heard_from_origin_ || origin_.message_started();
    if (heard_from_origin_) record_.note_first_byte();
    if (head && (head->status >= 200 || head->status == 101)) co_return std::move(*head);
    if (head) {
      origin_.expect_message(request_.head.method == "HEAD");
      ++interim;
    } else if (head.error() == NoInput::blocked) {
      co_await next(origin_.changed());
    } else if (head.error() == NoInput::malformed) {
      heard_from_origin_ = true;
      co_return refuse(Cause::bad_response, fmt::format("bad response from the origin: {}", origin_.error().what));
    } else {
      co_return explain_silence(origin_);
    }
  }
  co_return refuse(Cause::bad_response, "too many interim responses from the origin");
}

// What came with the 101, or behind the request, is still unread in the streams, and goes into the tunnel.
Task<OrRefusal<Disposition>> Exchange::switch_protocols(http::Head& response) {
  const std::string* chosen = response.find("upgrade");
  if (chosen == nullptr || !request_.head.has_item("upgrade", *chosen) || !request_sent_) {
    co_return refuse(Cause::bad_response, "the origin switched to a protocol that was not asked for");
  }
  const Field upgrade{"Upgrade", *chosen};
  if (auto expected = filter_.expect_switch(response); !expected) co_return failure_of(expected);
  if (auto filtered = filter_.apply(response); !filtered) co_return failure_of(filtered);
  show_to_filter(request_.attempt, response);
  response.content_length.reset();
  response.fields.push_back({"Connection", "Upgrade"});
  response.fields.push_back(upgrade);
  client_.queue_head(response);
  record_.status = 101;
  responding_ = true;
  const bool sent = co_await client_.drain(limits_.stall);
  co_return sent ? Disposition::tunnel : Disposition::drop;
}

// Sentinels of another length make the declared one worthless. It is known again if the whole body came with the head.
// Waiting for more would delay a stream, so that is done only for a coded body, whose refusal can then be explained.
Task<OrRefusal<std::string>> Exchange::read_start_of_body(http::Head& response) {
  if (auto expected = filter_.expect_body(response, origin_.is_stream()); !expected) co_return failure_of(expected);
  const bool has_length = response.framing == Framing::length;
  Piece piece = "";
  if (!origin_.message_complete() && (filter_.body_is_coded() || (has_length && origin_.has_unread()))) {
    while (is_blocked(piece = origin_.read_body())) co_await next(origin_.changed());
  }
  if (!piece) co_return refuse(Cause::bad_response, "the origin's response has no proper body");

  const bool is_whole = origin_.message_complete();
  if (has_length && !is_whole && !filter_.try_to_keep_length()) response.make_chunked();
  auto filtered = filter_.pass_body(*piece, is_whole);
  if (!filtered) co_return failure_of(filtered);
  if (has_length && is_whole) response.content_length = filtered->size();
  co_return std::string(*filtered);
}

// Queues the head for the client, and says what follows if the body arrives whole.
OrRefusal<Disposition> Exchange::begin_response(http::Head& response, std::string_view start_of_body) {
  origin_is_personal_ =
      logs_in_the_connection(request_.head, "authorization") || logs_in_the_connection(response, "www-authenticate");
  ends_with_close_ = response.framing == Framing::until_close;
  if (auto filtered = filter_.apply(response); !filtered) return failure_of(filtered);

  show_to_filter(request_.attempt, response);
  const Disposition disposition =
      responder_.prepare(response, request_.head, client_.message_complete(), request_.dialect);
  record_.status = static_cast<std::uint16_t>(response.status);
  client_.queue_head(response);
  queue_body(Direction::to_client, start_of_body);
  responding_ = true;
  // Without framing, only a reset can tell the client that the body was cut.
  if (response.framing == Framing::until_close) client_.socket().reset_on_close(true);
  return disposition;
}

// Ends a response so that the client cannot take it for a whole one.
Task<Disposition> Exchange::cut_response(Copied copied, Framing framing) {
  if (copied == Copied::sink_failed && client_.can_send()) record_.finish({Cause::idle, "the client stopped reading"});
  if (copied == Copied::sink_failed) co_return Disposition::drop;
  if (origin_.overflowed()) record_.finish(out_of_buffers());
  if (!origin_told_of_end_) record_.finish({Cause::bad_response, "the origin's response is incomplete or malformed"});
  if (copied == Copied::source_ended) release_line();  // It may say what went wrong.
  const bool cut_shows = copied != Copied::source_broken && framing != Framing::until_close;
  if (cut_shows && !client_.is_stream()) co_return Disposition::close;
  co_await client_.drain(limits_.stall);
  if (!client_.is_stream()) client_.socket().reset_on_close(true);
  co_return Disposition::drop;
}

Task<Exchange::Copied> Exchange::copy_body(http::Channel& source, http::Channel& sink) {
  const bool is_upload = &source == &client_;
  Timer stalled(loop_);  // For uploads only: an origin may take as long as it likes.
  std::uint64_t seen = 0;

  const Direction direction = is_upload ? Direction::to_origin : Direction::to_client;
  for (bool waiting = false; true;) {
    if (!held_[std::to_underlying(direction)].empty()) {
      const bool sent = co_await send_held(direction);
      if (!sent) co_return Copied::sink_failed;
    }
    if (source.message_complete()) break;
    if (!source.has_unread() || sink.backlog() > max_queued) {
      bool drained = sink.flush();
      if (!drained) drained = co_await sink.drain(limits_.stall);
      if (!drained) co_return Copied::sink_failed;
    }
    auto piece = source.read_body();
    if (!is_upload && is_blocked(piece) && filter_.holds_line()) piece = co_await await_next_line();
    // An origin that stops because we hinted at it has not said all that it had to.
    if (piece && source.message_complete() && origin_told_of_end_ && ends_with_close_) co_return Copied::source_ended;
    if (piece) {
      if (!(is_upload ? queue_upload(*piece) : queue_download(*piece))) co_return Copied::source_broken;
      ++pieces_relayed_;
      waiting = false;
      continue;
    }
    if (piece.error() == NoInput::malformed) co_return Copied::source_malformed;
    if (piece.error() == NoInput::ended) co_return Copied::source_ended;
    const bool response_moves = stalled.expired() && origin_.is_stream() && seen != pieces_relayed_;
    if (is_upload && (!std::exchange(waiting, true) || response_moves)) {
      stalled.start(patience_with_upload());
      seen = pieces_relayed_;
    }
    if (stalled.expired()) record_.finish({Cause::idle, "the request's body stalled"});
    if (piece.error() == NoInput::broken || stalled.expired()) co_return Copied::source_broken;
    co_await any_of(source.changed(), stalled);
  }

  if (!queue_end(source, sink)) co_return Copied::source_broken;
  bool sent = co_await flush_message(sink);
  if (!sent) sent = co_await sink.drain(limits_.stall);
  co_return sent ? Copied::whole : Copied::sink_failed;
}

// If none comes, the line that is held goes on, and the piece is empty.
Task<Exchange::Piece> Exchange::await_next_line() {
  for (Timer pause(loop_, pause_after_line); !pause.expired();) {
    co_await any_of(origin_.changed(), pause);
    if (const Piece piece = origin_.read_body(); !is_blocked(piece)) co_return piece;
  }
  release_line();
  co_return "";
}

void Exchange::release_line() {
  if (!filter_.holds_line()) return;
  if (const auto line = filter_.release_line()) queue_body(Direction::to_client, *line);
}

bool Exchange::queue_upload(std::string_view piece) {
  const auto filtered = request_.upload_filter.pass(piece, client_.message_complete());
  if (!filtered) {
    record_.finish({Cause::credential, "the body is too large with its credentials"});
    return false;
  }
  const Workload& workload = *record_.client().workload();
  OrRefusal<> fits = check_body_size(workload.limits(), sent_.size() + filtered->size());
  if (fits) fits = workload.account().budget.spend_upload(workload.limits(), loop_.now(), filtered->size());
  if (!fits) {
    over_budget_ = std::move(fits.error());
    return false;
  }
  queue_body(Direction::to_origin, *filtered);
  sent_.add(*filtered);
  return true;
}

bool Exchange::queue_download(std::string_view piece) {
  const auto filtered = filter_.pass_body(piece, origin_.message_complete());
  if (!filtered) {
    record_.finish(filtered.error());
    return false;
  }
  queue_body(Direction::to_client, *filtered);
  return true;
}

void Exchange::queue_body(Direction direction, std::string_view bytes) {
  if (std::string& held = held_[std::to_underlying(direction)];
      record_.client().workload()->limits().bytes_per_second > 0 || !held.empty()) {
    held += bytes;
    return;
  }
  (direction == Direction::to_origin ? origin_ : client_).queue_body(bytes);
  record_.count(direction, bytes.size());
}

Task<bool> Exchange::send_held(Direction direction) {
  http::Channel& sink = direction == Direction::to_origin ? origin_ : client_;
  const std::string held = std::exchange(held_[std::to_underlying(direction)], {});
  for (std::string_view rest = held; !rest.empty();) {
    const WorkloadLimits& limits = record_.client().workload()->limits();
    const std::string_view slice =
        rest.substr(0, limits.bytes_per_second > 0 ? Budget::slice_under(limits) : rest.size());
    const Duration wait = limits.bytes_per_second > 0 ? record_.book(direction, slice.size(), loop_.now()) : 0ms;
    if (wait > 0ms) co_await sleep_for(loop_, wait);
    sink.queue_body(slice);
    record_.count(direction, slice.size());
    rest.remove_prefix(slice.size());
    ++pieces_relayed_;
    const bool sent = co_await sink.drain(limits_.stall);
    if (!sent) co_return false;
  }
  co_return true;
}

// A request's trailers stay behind: no rule has seen them.
bool Exchange::queue_end(http::Channel& source, http::Channel& sink) {
  http::Head trailers{.status = 200};
  if (&sink == &client_ && client_.is_stream()) trailers.fields = source.take_trailers();
  if (!trailers.fields.empty() && !filter_.apply(trailers)) return false;
  sink.queue_end(trailers.fields);
  return true;
}

// A stream may stay open both ways, like a tunnel, with nothing to say for a long time.
Duration Exchange::patience_with_upload() {
  return origin_.is_stream() ? request_.attempt.workload->limits().idle_tunnel : limits_.stall;
}

}  // namespace srt
