#include "proxy/credentials/opaque_filter.hpp"

namespace srt {
namespace {

constexpr std::size_t telling_start = 9;  // The header of an HTTP/2 frame.

bool begins_tls_or_http(std::string_view start) {
  constexpr std::string_view settings_on_stream_0("\x04\0\0\0\0\0", 6);
  const bool is_tls = start.starts_with("\x16\x03") || start.starts_with("\x15\x03");
  const bool is_http2 = start.size() == telling_start && start[0] == 0 && start.ends_with(settings_on_stream_0);
  return is_tls || is_http2 || start.starts_with("HTTP/");
}

}  // namespace

OrRefusal<std::string_view> OpaqueFilter::pass(std::string_view bytes, bool last) {
  if (!hider_) return std::unexpected(hider_.error());
  start_ += bytes.substr(0, telling_start - start_.size());
  if (begins_tls_or_http(start_)) {
    return refuse(Cause::credential, "TLS or HTTP from a host that has a credential may not pass unread");
  }
  if (!hider_->pass(bytes, last)) return too_costly_to_hide();
  if (hider_->has_replaced()) return refuse(Cause::credential, "the origin sent a credential into an opaque tunnel");
  return bytes;
}

}  // namespace srt
