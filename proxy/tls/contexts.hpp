#pragma once

#include <mutex>

#include "proxy/tls/tls_stream.hpp"

struct ssl_method_st;

namespace srt::tls {

// A context with what both sides have in common. Null if OpenSSL cannot make one.
[[nodiscard]] Context make_context(const ssl_method_st* method);

// A context that all workers share. It takes milliseconds to make, which a proxy that meets no TLS need not spend.
class LazyContext {
 public:
  [[nodiscard]] Session new_session(const auto& make) {
    std::call_once(made_, [&] { context_ = make(); });
    return session_in(context_.get());
  }

 private:
  static Session session_in(SSL_CTX* context);

  std::once_flag made_;
  Context context_;
};

// The versions of HTTP that we are willing to speak inside TLS, the one that we would rather first.
enum class Versions : std::uint8_t { http1, http1_or_2, http2_or_1 };

// As ALPN lists them.
[[nodiscard]] std::span<const unsigned char> protocol_list(Versions versions);

}  // namespace srt::tls
