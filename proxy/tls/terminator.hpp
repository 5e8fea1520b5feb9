#pragma once

#include <optional>
#include <string>

#include "certs/authority.hpp"
#include "proxy/tls/contexts.hpp"

namespace srt::tls {

// Answers clients' handshakes in the name of their destinations. Safe to use from any thread.
class Terminator {
 public:
  struct Options {
    certs::Authority& authority;
    const Host& host;
    bool leaf_follows_server_name;  // Else the leaf always names `host`.
    Versions versions;
    bool insist_on_protocol;  // Fail a client whose ALPN lists only other protocols.
  };
  struct Terminated {
    std::unique_ptr<Stream> stream;
    std::optional<std::string> server_name;  // As sent; empty text if it was malformed.
  };

  Task<Result<Terminated>> accept(std::unique_ptr<Stream> client, const Options& options, Timer& deadline);

 private:
  LazyContext context_;
};

}  // namespace srt::tls
