#pragma once

#include <memory>

#include "certs/trust_store.hpp"
#include "policy/host.hpp"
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
  explicit Verifier(certs::Roots roots) : roots_(std::move(roots)) {}

  // Nothing can be sent until the certificate has been verified for `host`.
  Task<Result<std::unique_ptr<Stream>>> connect(std::unique_ptr<Stream> carrier, const Host& host, Versions versions,
                                                std::shared_ptr<Resumption> resumption, Timer& deadline);

 private:
  [[nodiscard]] Session session_for(const Host& host, Versions versions, std::shared_ptr<Resumption> resumption);

  certs::Roots roots_;
  LazyContext context_;
};

}  // namespace srt::tls
