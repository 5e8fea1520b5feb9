#pragma once

#include <memory>

#include "certs/key_pair.hpp"
#include "certs/roots.hpp"
#include "policy/host.hpp"
#include "proxy/io/latest.hpp"
#include "proxy/tls/contexts.hpp"

struct ssl_session_st;

namespace srt::tls {

// Where a connection leaves the means to resume its session, for the next connection to the same server.
struct Resumption {
  std::shared_ptr<ssl_session_st> session;
};

// Opens TLS to servers, and holds them to their names. Safe to use from any thread.
class Verifier {
 public:
  explicit Verifier(std::shared_ptr<certs::Roots> roots) : roots_(std::move(roots)) {}

  // For the handshakes that follow. A resumed session is not verified again, so callers must drop those that they hold.
  void trust(std::shared_ptr<certs::Roots> roots) { roots_.store(std::move(roots)); }

  // Nothing can be sent until the certificate has been verified for `host`. `own`, unless it is null, is presented to a
  // server that asks.
  Task<Result<std::unique_ptr<Stream>>> connect(std::unique_ptr<Stream> carrier, const Host& host, Versions versions,
                                                const certs::KeyPair* own, std::shared_ptr<Resumption> resumption,
                                                Timer& deadline);

 private:
  [[nodiscard]] Session session_for(const Host& host, Versions versions, std::shared_ptr<Resumption> resumption);
  [[nodiscard]] Context make_client_context();

  Latest<certs::Roots> roots_;
  LazyContext context_;
};

}  // namespace srt::tls
