#include "proxy/protocol/http2/substream.hpp"

#include <nghttp2/nghttp2.h>

#include "proxy/io/timer.hpp"
#include "proxy/protocol/http2/session.hpp"
#include "proxy/protocol/http2/translate.hpp"

namespace srt::http2 {
namespace {

constexpr std::size_t unaccounted_bytes = 16 * kib;  // So that small exchanges go on when the budget is spent.
constexpr std::size_t overhead_of_field = 32;        // As RFC 9113 counts the size of a list.

std::size_t move_to(std::span<char> buffer, ByteQueue& queue) {
  const std::size_t count = queue.bytes().copy(buffer.data(), buffer.size());
  queue.pop(count);
  return count;
}

}  // namespace

Substream::Substream(Session& session, std::int32_t id) : session_(session), id_(id) { session_.enrol(*this); }

Substream::~Substream() {
  // After a whole response, the client is only asked to stop sending (RFC 9113, section 8.1).
  const bool answered = session_.serves() && output_ended_;
  reset(answered ? NGHTTP2_NO_ERROR : session_.serves() ? NGHTTP2_INTERNAL_ERROR : NGHTTP2_CANCEL);
  session_.forget(*this);
}

Socket& Substream::socket() { return session_.socket(); }

bool Substream::was_declined() const { return closed_ == NGHTTP2_REFUSED_STREAM && !started_; }

void Substream::decline() { reset(NGHTTP2_REFUSED_STREAM); }

void Substream::reset(std::uint32_t code) {
  if (closed_) return;
  if (id_ > 0) session_.submit_reset(id_, code);
  on_close(code);
}

auto Substream::read_head() -> std::expected<http::Head, NoInput> {
  if (error_) return std::unexpected(NoInput::malformed);
  if (closed_ && (!head_ || session_.serves())) return std::unexpected(NoInput::broken);
  if (!head_) return std::unexpected(NoInput::blocked);
  complete_ = head_->framing == http::Framing::no_body;
  return *std::exchange(head_, std::nullopt);
}

auto Substream::read_body() -> std::expected<std::string_view, NoInput> {
  if (error_) return std::unexpected(NoInput::malformed);
  if (inbox_.empty() && !input_ended_) return std::unexpected(closed_ ? NoInput::broken : NoInput::blocked);
  const std::span<char> buffer = session_.loop().scratch();
  const std::size_t count = move_to(buffer, inbox_);
  complete_ = input_ended_ && inbox_.empty();
  if (!input_ended_ && !closed_) widen_window(count);
  account_for_buffers();
  return std::string_view(buffer.data(), count);
}

// A window starts small, since most bodies are, and doubles each time that it has been used up and read.
void Substream::widen_window(std::size_t read) {
  session_.acknowledge(id_, read);
  if (read_at_this_window_ == 0) window_since_ = session_.loop().now();
  read_at_this_window_ += read;
  if (read_at_this_window_ >= window_ / 2 && reserve_window()) return;
  if (read_at_this_window_ < window_) return;
  read_at_this_window_ = 0;
  if (2 * window_ > max_window || !session_.grant_growth(window_)) return;
  window_ *= 2;
  session_.set_window(id_, window_);
}

// If half of a window is passed on within a round trip, it is the window that holds a distant origin back. A large one
// is paid for in advance, out of half of the budget, so that a client who then stops reading cuts nobody off.
bool Substream::reserve_window() {
  constexpr Duration distant = 5ms;
  constexpr std::size_t first_step = 512 * kib;  // Buffers take the first bytes even for a client that reads none.
  constexpr std::size_t growth = 16;
  const Duration round_trip = session_.round_trip_;
  if (session_.serves() || round_trip < distant || session_.loop().now() - window_since_ > round_trip) return false;
  const std::size_t more =
      (window_ < first_step ? first_step : std::min(growth * window_, max_reserved_window)) - window_;
  const BufferBudget budget = session_.options().buffers();
  if (more == 0) return false;
  if (!reserves_.emplace_back().grow({budget.own, budget.own_limit / 2, budget.overall, budget.overall_limit / 2},
                                     more)) {
    reserves_.pop_back();
    return false;
  }
  reserved_ += more;
  read_at_this_window_ = 0;
  session_.set_window(id_, window_ += more);
  return true;
}

void Substream::account_for_buffers() {
  const std::size_t held = inbox_.size() - std::min(inbox_.size(), reserved_) + outbox_.size();
  if (held == 0 && std::exchange(borrowed_, 0) > 0) loan_.give_back();
  if (held <= unaccounted_bytes + borrowed_) return;
  const std::size_t more = held - unaccounted_bytes - borrowed_;
  borrowed_ += more;
  if (loan_.grow(session_.options().buffers(), more)) return;
  inbox_.clear();
  outbox_.clear();
  loan_.give_back();
  input_ended_ = false;
  overflowed_ = true;
  reset(NGHTTP2_ENHANCE_YOUR_CALM);
}

void Substream::queue_head(const http::Head& head) {
  if (closed_) return;
  const bool interim = head.status > 0 && head.status < 200;
  const bool has_body = head.framing != http::Framing::no_body;
  if (!interim && !has_body) ending_.emplace();
  const bool sent =
      interim ? session_.submit_interim(id_, fields_of(head)) : session_.submit_head(*this, fields_of(head), has_body);
  if (!sent) reset(NGHTTP2_INTERNAL_ERROR);
}

void Substream::queue_body(std::string_view bytes) {
  if (closed_ || ending_ || bytes.empty()) return;
  outbox_.push(bytes);
  session_.resume(id_);
  account_for_buffers();
}

void Substream::queue_end(const Fields& trailers) {
  if (closed_ || ending_) return;
  ending_ = fields_of(trailers);
  session_.resume(id_);
}

Task<bool> Substream::drain(Duration patience) {
  Timer stalled(session_.loop());
  for (std::size_t left = SIZE_MAX; !closed_ && (backlog() > 0 || (ending_ && !output_ended_));) {
    if (std::exchange(left, backlog()) != backlog()) stalled.start(patience);
    if (stalled.expired()) co_return false;
    co_await any_of(changed_, stalled);
  }
  co_return can_send();
}

long Substream::fill_frame(std::span<char> buffer, std::uint32_t& flags) {
  if (closed_ || (outbox_.empty() && !ending_)) return NGHTTP2_ERR_DEFERRED;
  const std::size_t count = move_to(buffer, outbox_);
  if (outbox_.empty() && ending_) {
    flags |= NGHTTP2_DATA_FLAG_EOF;
    if (!ending_->empty()) flags |= NGHTTP2_DATA_FLAG_NO_END_STREAM;
    if (!ending_->empty() && !session_.submit_trailers(id_, *ending_)) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
  }
  account_for_buffers();
  changed_.notify();
  return static_cast<long>(count);
}

void Substream::on_field(std::string_view name, std::string_view value) {
  started_ = true;
  fields_size_ += name.size() + value.size() + overhead_of_field;
  const std::size_t limit = has_head_ ? http::Parser::max_trailers : session_.options().max_head;
  if (fields_size_ > limit || fields_.size() == http::Parser::max_fields) on_malformed({"too large", true});
  if (!session_.serves()) value = trimmed(value);  // gRPC servers pad a message, for one, and their clients take it.
  if (!error_) fields_.push_back({std::string(name), std::string(value)});
}

void Substream::on_end_of_fields(bool ends_stream) {
  Fields fields = std::exchange(fields_, {});
  fields_size_ = 0;
  if (error_) return;
  if (!has_head_) return take_head(std::move(fields), ends_stream);
  auto trailers = trailers_from(std::move(fields));
  if (!trailers) return on_malformed(trailers.error());
  trailers_ = std::move(*trailers);
}

void Substream::take_head(Fields fields, bool ends_stream) {
  auto head = session_.serves() ? request_from(std::move(fields), !ends_stream, session_.options().secure)
                                : response_from(std::move(fields), !ends_stream, answers_head_);
  if (!head) return on_malformed(head.error());
  if (head->status > 0 && head->status < 200) {
    if (++interim_responses_ > http::max_interim_responses) on_malformed({"too many interim responses"});
    return;
  }
  head_ = std::move(*head);
  has_head_ = true;
  changed_.notify();
}

void Substream::on_data(std::string_view bytes) {
  if (error_ || closed_) return;
  inbox_.push(bytes);
  account_for_buffers();
  changed_.notify();
}

void Substream::on_end_of_input() {
  input_ended_ = !closed_;
  changed_.notify();
}

void Substream::on_end_of_output() {
  output_ended_ = true;
  changed_.notify();
}

void Substream::on_malformed(http::ParseError error) {
  if (!error_) error_ = error;
  changed_.notify();
}

void Substream::on_close(std::uint32_t code) {
  if (!closed_) closed_ = code;
  changed_.notify();
}

}  // namespace srt::http2
