#pragma once

#include <memory>
#include <string>
#include <vector>

#include "policy/settings/appliance.hpp"
#include "proxy/tls/tls_stream.hpp"

namespace srt::tls {

// TLS between clients and one of the proxy's own listeners. Safe to use from any thread.
class Front {
 public:
  struct Accepted {
    std::unique_ptr<Stream> stream;
    // Of a verified client certificate: its DNS and URI names, or its common name if it has no alternative name.
    std::vector<std::string> client_names;
  };

  // The error begins with the key whose file is at fault.
  [[nodiscard]] static Result<Front> load(const ListenerTlsSettings& settings);

  Task<Result<Accepted>> accept(std::unique_ptr<Stream> client, Timer& deadline) const;

 private:
  explicit Front(Context context) : context_(std::move(context)) {}

  Context context_;
};

}  // namespace srt::tls
