#include "proxy/protocol/http2/session.hpp"

#include <vector>

#include "proxy/protocol/http2/callbacks.hpp"

namespace srt::http2 {
namespace {

constexpr std::size_t bytes_per_write = 64 * kib;
constexpr std::size_t max_unsent_frames = 4096;         // A peer that provokes answers must also read them.
constexpr std::int32_t connection_window = 1024 * mib;  // Only the streams' own hold anything back.

// nghttp2 copies what these point to.
std::vector<nghttp2_nv> pairs_of(const Fields& fields) {
  const auto bytes = [](const std::string& text) {
    return reinterpret_cast<std::uint8_t*>(const_cast<char*>(text.data()));
  };
  std::vector<nghttp2_nv> pairs;
  pairs.reserve(fields.size());
  for (const auto& [name, value] : fields) pairs.push_back({bytes(name), bytes(value), name.size(), value.size()});
  return pairs;
}

}  // namespace

void Session::Delete::operator()(nghttp2_session* session) const { nghttp2_session_del(session); }

Session::Session(std::unique_ptr<Stream> transport, Peer peer, Options options)
    : transport_(std::move(transport)),
      peer_(peer),
      options_(std::move(options)),
      library_(Callbacks::new_session(*this)) {
  options_.max_head = std::min(options_.max_head, max_head);
  ended_ = !library_ || !greet();
  if (!ended_) pump_.emplace(loop(), pump());
}

Session::~Session() = default;

bool Session::greet() {
  greeted_at_ = loop().now();
  const std::array<nghttp2_settings_entry, 2> settings = {{
      serves() ? nghttp2_settings_entry{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, max_streams}
               : nghttp2_settings_entry{NGHTTP2_SETTINGS_ENABLE_PUSH, 0},
      {NGHTTP2_SETTINGS_MAX_HEADER_LIST_SIZE, static_cast<std::uint32_t>(options_.max_head)},
  }};
  return nghttp2_submit_settings(library_.get(), NGHTTP2_FLAG_NONE, settings.data(), settings.size()) == 0 &&
         nghttp2_session_set_local_window_size(library_.get(), NGHTTP2_FLAG_NONE, 0, connection_window) == 0;
}

Task<> Session::pump() {
  const auto has_work = [&] {
    return nghttp2_session_want_read(library_.get()) != 0 || nghttp2_session_want_write(library_.get()) != 0;
  };
  for (bool goes_on = true; std::exchange(goes_on, false);) {
    bool has_read = false;
    unless_out_of_memory([&] { goes_on = receive(has_read) && send() && has_work(); });
    if (goes_on && has_read) co_await OthersFirst();  // The streams pass it on while it is in the cache.
    if (goes_on && !has_read) co_await any_of(transport_->changed(), has_output_);
  }
  end();
}

bool Session::receive(bool& has_read) {
  const auto [status, bytes] = transport_->read();
  if (status != Stream::Status::data) return status == Stream::Status::blocked;
  has_read = true;
  const auto* input = reinterpret_cast<const std::uint8_t*>(bytes.data());
  if (nghttp2_session_mem_recv(library_.get(), input, bytes.size()) < 0) return false;
  if (const std::uint32_t error = serves() ? closed_by_client_.feed(bytes) : 0) terminate(error);
  return nghttp2_session_get_outbound_queue_size(library_.get()) <= max_unsent_frames;
}

bool Session::send() {
  for (bool more = true; more && socket().backlog() == 0 && socket().can_send();) {
    for (std::size_t queued = 0; more && queued < bytes_per_write;) {
      const std::uint8_t* bytes = nullptr;
      const auto count = nghttp2_session_mem_send(library_.get(), &bytes);
      if (count < 0) return false;
      more = count > 0;
      if (more) transport_->queue({reinterpret_cast<const char*>(bytes), static_cast<std::size_t>(count)});
      queued += count;
    }
    transport_->flush();
  }
  // An origin that takes no more may still have answers on their way, and a read will tell when those end.
  return socket().can_send() || !serves();
}

void Session::end() {
  ended_ = true;
  for (const auto& [id, stream] : streams_) {
    const bool never_left = !serves() && nghttp2_session_find_stream(library_.get(), id) == nullptr;
    stream->on_close(never_left ? NGHTTP2_REFUSED_STREAM : NGHTTP2_INTERNAL_ERROR);
  }
  changed_.notify();
}

void Session::go_away() {
  if (!library_ || std::exchange(going_away_, true)) return;
  const std::int32_t last = nghttp2_session_get_last_proc_stream_id(library_.get());
  nghttp2_submit_goaway(library_.get(), NGHTTP2_FLAG_NONE, last, NGHTTP2_NO_ERROR, nullptr, 0);
  has_output_.notify();
}

Task<> Session::close(const Limits& limits) {
  pump_.reset();
  if (!ended_) {
    go_away();
    std::ignore = send();
    end();
  }
  return transport_->close_gently(limits);
}

bool Session::takes_requests() const { return !ended_ && nghttp2_session_check_request_allowed(library_.get()) != 0; }

bool Session::has_room() const {
  return takes_requests() &&
         live_streams_ < nghttp2_session_get_remote_settings(library_.get(), NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);
}

std::unique_ptr<Substream> Session::accept() {
  if (arrivals_.empty()) return nullptr;
  std::unique_ptr<Substream> stream = std::move(arrivals_.front());
  arrivals_.pop_front();
  return stream;
}

// A reset frees the client's count of streams at once, but an exchange may take longer to end.
void Session::begin_stream(std::int32_t id) {
  if (live_streams_ >= 2 * max_streams) {
    submit_reset(id, NGHTTP2_REFUSED_STREAM);
    return count_reset();
  }
  arrivals_.push_back(std::make_unique<Substream>(*this, id));
  changed_.notify();
}

void Session::count_reset() {
  if (!resets_.admit(loop().now(), max_resets_per_second)) terminate(NGHTTP2_ENHANCE_YOUR_CALM);
}

void Session::terminate(std::uint32_t code) {
  going_away_ = true;
  nghttp2_session_terminate_session(library_.get(), code);
}

Substream* Session::find(std::int32_t id) {
  const auto found = streams_.find(id);
  return found != streams_.end() ? found->second : nullptr;
}

void Session::enrol(Substream& stream) {
  ++live_streams_;
  if (stream.id_ > 0) streams_[stream.id_] = &stream;
}

void Session::forget(Substream& stream) {
  --live_streams_;
  streams_.erase(stream.id_);
  window_growth_ -= stream.window_ - stream.reserved_ - Substream::first_window;
  if (idle()) changed_.notify();
}

bool Session::submit_head(Substream& stream, const Fields& fields, bool has_body) {
  if (ended_) return false;
  const auto pairs = pairs_of(fields);
  const nghttp2_data_provider source = Callbacks::body_source();
  const nghttp2_data_provider* body = has_body ? &source : nullptr;
  has_output_.notify();
  if (serves()) return nghttp2_submit_response(library_.get(), stream.id_, pairs.data(), pairs.size(), body) == 0;
  stream.id_ = nghttp2_submit_request(library_.get(), nullptr, pairs.data(), pairs.size(), body, nullptr);
  if (stream.id_ > 0) streams_[stream.id_] = &stream;
  return stream.id_ > 0;
}

bool Session::submit_interim(std::int32_t id, const Fields& fields) {
  const auto pairs = pairs_of(fields);
  has_output_.notify();
  return nghttp2_submit_headers(library_.get(), 0, id, nullptr, pairs.data(), pairs.size(), nullptr) == 0;
}

bool Session::submit_trailers(std::int32_t id, const Fields& fields) {
  const auto pairs = pairs_of(fields);
  return nghttp2_submit_trailer(library_.get(), id, pairs.data(), pairs.size()) == 0;
}

void Session::submit_reset(std::int32_t id, std::uint32_t code) {
  nghttp2_submit_rst_stream(library_.get(), NGHTTP2_FLAG_NONE, id, code);
  has_output_.notify();
}

void Session::resume(std::int32_t id) {
  nghttp2_session_resume_data(library_.get(), id);  // It fails, harmlessly, for a stream that is not waiting.
  has_output_.notify();
}

void Session::acknowledge(std::int32_t id, std::size_t bytes) {
  nghttp2_session_consume_stream(library_.get(), id, bytes);
  if (nghttp2_session_want_write(library_.get()) != 0) has_output_.notify();
}

bool Session::grant_growth(std::size_t bytes) {
  if (window_growth_ + bytes > max_window_growth) return false;
  window_growth_ += bytes;
  return true;
}

void Session::set_window(std::int32_t id, std::size_t size) {
  nghttp2_session_set_local_window_size(library_.get(), NGHTTP2_FLAG_NONE, id, static_cast<std::int32_t>(size));
  has_output_.notify();
}

}  // namespace srt::http2
