#include "proxy/tls/contexts.hpp"

#include <openssl/ssl.h>

namespace srt::tls {

Context make_context(const SSL_METHOD* method) {
  Context context(SSL_CTX_new(method));
  if (!context) return nullptr;
  if (SSL_CTX_get_min_proto_version(context.get()) < TLS1_2_VERSION) {
    SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  }
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_COMPRESSION);
  SSL_CTX_set_mode(context.get(), SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_read_ahead(context.get(), 1);
  return context;
}

std::span<const unsigned char> protocol_list(Versions versions) {
  constexpr std::array<std::string_view, 3> lists = {"\x08http/1.1", "\x08http/1.1\x02h2", "\x02h2\x08http/1.1"};
  const std::string_view list = lists[std::to_underlying(versions)];
  return {reinterpret_cast<const unsigned char*>(list.data()), list.size()};
}

Session LazyContext::session_in(SSL_CTX* context) { return Session(context != nullptr ? SSL_new(context) : nullptr); }

}  // namespace srt::tls
