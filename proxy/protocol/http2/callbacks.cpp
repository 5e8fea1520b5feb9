#include "proxy/protocol/http2/callbacks.hpp"

namespace srt::http2 {
namespace {

constexpr std::size_t max_continuations = 8;

std::string_view text_of(const std::uint8_t* bytes, std::size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

bool ends_stream(const nghttp2_frame* frame) {
  const bool can = frame->hd.type == NGHTTP2_HEADERS || frame->hd.type == NGHTTP2_DATA;
  return can && (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) != 0;
}

template <class T>
std::unique_ptr<T, void (*)(T*)> make(int (*create)(T**), void (*destroy)(T*)) {
  T* made = nullptr;
  return {create(&made) == 0 ? made : nullptr, destroy};
}

// nghttp2's own limit, 33 resets a second, counts even those of finished streams, and so ends the connections of
// ordinary clients. The session has a limit of its own. Distributions add this to old versions, so no number tells.
void lift_limit_on_resets(auto* options) {
  if constexpr (requires { nghttp2_option_set_stream_reset_rate_limit(options, 0, 0); }) {
    nghttp2_option_set_stream_reset_rate_limit(options, UINT32_MAX, UINT32_MAX);
  }
}

}  // namespace

nghttp2_session* Callbacks::new_session(Session& owner) {
  const auto table = make(nghttp2_session_callbacks_new, nghttp2_session_callbacks_del);
  const auto options = make(nghttp2_option_new, nghttp2_option_del);
  if (!table || !options) return nullptr;
  nghttp2_session_callbacks_set_on_begin_frame_callback(table.get(), begin_frame);
  nghttp2_session_callbacks_set_on_begin_headers_callback(table.get(), begin_fields);
  nghttp2_session_callbacks_set_on_header_callback(table.get(), field);
  nghttp2_session_callbacks_set_on_invalid_header_callback(table.get(), invalid_field);
  nghttp2_session_callbacks_set_on_data_chunk_recv_callback(table.get(), data);
  nghttp2_session_callbacks_set_on_frame_recv_callback(table.get(), frame_received);
  nghttp2_session_callbacks_set_on_invalid_frame_recv_callback(table.get(), invalid_frame);
  nghttp2_session_callbacks_set_on_frame_send_callback(table.get(), frame_sent);
  nghttp2_session_callbacks_set_on_frame_not_send_callback(table.get(), frame_not_sent);
  nghttp2_session_callbacks_set_on_stream_close_callback(table.get(), stream_closed);
  nghttp2_option_set_no_auto_window_update(options.get(), 1);
  nghttp2_option_set_no_closed_streams(options.get(), 1);
  nghttp2_option_set_max_send_header_block_length(options.get(), 2 * Session::max_head);
#if NGHTTP2_VERSION_NUM >= 0x013200
  nghttp2_option_set_no_rfc9113_leading_and_trailing_ws_validation(options.get(), owner.serves() ? 0 : 1);
#endif
  lift_limit_on_resets(options.get());

  nghttp2_session* session = nullptr;
  const auto create = owner.serves() ? nghttp2_session_server_new2 : nghttp2_session_client_new2;
  return create(&session, table.get(), &owner, options.get()) == 0 ? session : nullptr;
}

nghttp2_data_provider Callbacks::body_source() { return {.read_callback = read_body}; }

// Not every nghttp2 has a limit of its own.
int Callbacks::begin_frame(nghttp2_session* /*library*/, const nghttp2_frame_hd* header, void* owner) {
  std::size_t& count = static_cast<Session*>(owner)->continuations_;
  count = header->type == NGHTTP2_CONTINUATION ? count + 1 : 0;
  return count > max_continuations ? NGHTTP2_ERR_CALLBACK_FAILURE : 0;
}

int Callbacks::begin_fields(nghttp2_session* /*library*/, Frame frame, void* owner) {
  const bool is_request = frame->hd.type == NGHTTP2_HEADERS && frame->headers.cat == NGHTTP2_HCAT_REQUEST;
  if (is_request) static_cast<Session*>(owner)->begin_stream(frame->hd.stream_id);
  return 0;
}

int Callbacks::field(nghttp2_session* /*library*/, Frame frame, Bytes name, std::size_t name_size, Bytes value,
                     std::size_t value_size, std::uint8_t /*flags*/, void* owner) {
  Substream* stream = frame->hd.type == NGHTTP2_HEADERS ? stream_of(owner, frame->hd.stream_id) : nullptr;
  if (stream != nullptr) stream->on_field(text_of(name, name_size), text_of(value, value_size));
  return 0;
}

// nghttp2 would otherwise drop the field and say nothing.
int Callbacks::invalid_field(nghttp2_session* /*library*/, Frame frame, Bytes /*name*/, std::size_t /*name_size*/,
                             Bytes /*value*/, std::size_t /*value_size*/, std::uint8_t /*flags*/, void* owner) {
  if (Substream* stream = stream_of(owner, frame->hd.stream_id)) stream->on_malformed({"invalid field"});
  return 0;
}

// Only a stream's own window holds it back, so one that stalls never stalls another.
int Callbacks::data(nghttp2_session* library, std::uint8_t /*flags*/, std::int32_t id, Bytes bytes, std::size_t size,
                    void* owner) {
  if (Substream* stream = stream_of(owner, id)) stream->on_data(text_of(bytes, size));
  return nghttp2_session_consume_connection(library, size) == 0 ? 0 : NGHTTP2_ERR_CALLBACK_FAILURE;
}

int Callbacks::frame_received(nghttp2_session* /*library*/, Frame frame, void* owner) {
  auto& session = *static_cast<Session*>(owner);
  if (frame->hd.type == NGHTTP2_SETTINGS && !std::exchange(session.greeted_, true)) session.changed_.notify();
  if (frame->hd.type == NGHTTP2_SETTINGS && (frame->hd.flags & NGHTTP2_FLAG_ACK) != 0)
    session.round_trip_ = session.loop().now() - session.greeted_at_;
  Substream* stream = session.find(frame->hd.stream_id);
  if (stream == nullptr) return 0;
  if (frame->hd.type == NGHTTP2_HEADERS) stream->on_end_of_fields(ends_stream(frame));
  if (ends_stream(frame)) stream->on_end_of_input();
  return 0;
}

int Callbacks::invalid_frame(nghttp2_session* /*library*/, Frame frame, int error, void* owner) {
  if (Substream* stream = stream_of(owner, frame->hd.stream_id)) stream->on_malformed({nghttp2_strerror(error)});
  return 0;
}

int Callbacks::frame_sent(nghttp2_session* /*library*/, Frame frame, void* owner) {
  // The library tells in no other way of a body that differs from its Content-Length.
  const bool objects = frame->hd.type == NGHTTP2_RST_STREAM && frame->rst_stream.error_code == NGHTTP2_PROTOCOL_ERROR;
  Substream* stream = objects || ends_stream(frame) ? stream_of(owner, frame->hd.stream_id) : nullptr;
  if (stream != nullptr)
    objects ? stream->on_malformed({"the stream breaks the protocol"}) : stream->on_end_of_output();
  return 0;
}

// nghttp2 itself closes the stream of a request that it could not send.
int Callbacks::frame_not_sent(nghttp2_session* /*library*/, Frame frame, int error, void* owner) {
  Substream* stream = frame->hd.type == NGHTTP2_HEADERS ? stream_of(owner, frame->hd.stream_id) : nullptr;
  if (stream == nullptr) return 0;
  if (frame->headers.cat != NGHTTP2_HCAT_REQUEST) stream->reset(NGHTTP2_INTERNAL_ERROR);
  if (error == NGHTTP2_ERR_FRAME_SIZE_ERROR) stream->on_close(NGHTTP2_INTERNAL_ERROR);
  return 0;
}

int Callbacks::stream_closed(nghttp2_session* /*library*/, std::int32_t id, std::uint32_t code, void* owner) {
  auto& session = *static_cast<Session*>(owner);
  Substream* stream = session.find(id);
  if (stream == nullptr || stream->closed_) return 0;
  stream->on_close(code);
  // Whether the client sent the reset or provoked one of ours.
  if (session.serves() && !stream->output_ended_) session.count_reset();
  return 0;
}

ssize_t Callbacks::read_body(nghttp2_session* /*library*/, std::int32_t id, std::uint8_t* buffer, std::size_t size,
                             std::uint32_t* flags, nghttp2_data_source* /*source*/, void* owner) {
  Substream* stream = stream_of(owner, id);
  if (stream == nullptr) return NGHTTP2_ERR_DEFERRED;  // Its reset is on the way.
  return stream->fill_frame({reinterpret_cast<char*>(buffer), size}, *flags);
}

}  // namespace srt::http2
