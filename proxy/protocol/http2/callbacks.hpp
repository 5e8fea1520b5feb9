#pragma once

#include <nghttp2/nghttp2.h>

#include "proxy/protocol/http2/session.hpp"

namespace srt::http2 {

// How nghttp2 reaches a session and its streams. These only take note; the exchanges go on later, in their own turns.
struct Callbacks {
  // Null if memory has run out.
  [[nodiscard]] static nghttp2_session* new_session(Session& owner);
  [[nodiscard]] static nghttp2_data_provider body_source();

 private:
  using Bytes = const std::uint8_t*;
  using Frame = const nghttp2_frame*;

  static int begin_frame(nghttp2_session*, const nghttp2_frame_hd* header, void* owner);
  static int begin_fields(nghttp2_session*, Frame frame, void* owner);
  static int field(nghttp2_session*, Frame frame, Bytes name, std::size_t name_size, Bytes value,
                   std::size_t value_size, std::uint8_t, void* owner);
  static int invalid_field(nghttp2_session*, Frame frame, Bytes, std::size_t, Bytes, std::size_t, std::uint8_t,
                           void* owner);
  static int data(nghttp2_session* library, std::uint8_t, std::int32_t id, Bytes bytes, std::size_t size, void* owner);
  static int frame_received(nghttp2_session*, Frame frame, void* owner);
  static int invalid_frame(nghttp2_session*, Frame frame, int error, void* owner);
  static int frame_sent(nghttp2_session*, Frame frame, void* owner);
  static int frame_not_sent(nghttp2_session*, Frame frame, int error, void* owner);
  static int stream_closed(nghttp2_session*, std::int32_t id, std::uint32_t code, void* owner);
  static ssize_t read_body(nghttp2_session*, std::int32_t id, std::uint8_t* buffer, std::size_t size,
                           std::uint32_t* flags, nghttp2_data_source*, void* owner);

  static Substream* stream_of(void* owner, std::int32_t id) { return static_cast<Session*>(owner)->find(id); }
};

}  // namespace srt::http2
