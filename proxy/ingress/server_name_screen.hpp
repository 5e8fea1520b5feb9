#pragma once

#include "proxy/exchange/attempt.hpp"
#include "proxy/tls/client_hello.hpp"

namespace srt {

// Holds back a TLS hello in an opaque tunnel until its server name is known, so that an allowed name on a shared
// front end cannot carry traffic for another.
class ServerNameScreen {
 public:
  enum class Outcome : std::uint8_t { hold, pass, refuse };

  explicit ServerNameScreen(const Attempt& admitted)
      : client_(admitted.client()), destination_(admitted.destination()), protocol_(admitted.protocol()) {}

  [[nodiscard]] Outcome inspect(std::string_view bytes);
  [[nodiscard]] std::string_view held() const { return reader_.bytes_fed(); }

 private:
  [[nodiscard]] Outcome judge(bool readable);

  Client& client_;
  Destination destination_;
  Protocol protocol_;
  tls::HelloReader reader_;
};

}  // namespace srt
