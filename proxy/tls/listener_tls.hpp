#pragma once

#include <memory>
#include <string>
#include <vector>

#include "certs/openssl.hpp"
#include "policy/settings/appliance.hpp"
#include "proxy/tls/tls_stream.hpp"

namespace srt::tls {

// TLS between clients and one of the proxy's own listeners. Safe to use from any thread.
class ListenerTls {
 public:
  struct Accepted {
    std::unique_ptr<Stream> stream;
    // Of a verified client certificate: its DNS and URI names, or its common name if it has no alternative name.
    std::vector<std::string> client_names;
  };

  // The error begins with the key whose file is at fault.
  [[nodiscard]] static Result<ListenerTls> load(const ListenerTlsSettings& settings);

  Task<Result<Accepted>> accept(std::unique_ptr<Stream> client, Timer& deadline) const;

  // Whether every client that `other` let in would get in here, with the same names.
  [[nodiscard]] bool accepts_all_of(const ListenerTls& other) const;

 private:
  ListenerTls() = default;
  [[nodiscard]] Result<> verify_clients(const ListenerTlsSettings& settings);

  Context context_;
  std::vector<certs::Owned<X509>> client_authorities_;
  bool requires_certificate_ = false;
};

}  // namespace srt::tls
