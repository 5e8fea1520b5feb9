#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>

#include "base/error.hpp"
#include "proxy/io/stream.hpp"

namespace srt::tls {

struct FreeSsl {
  void operator()(SSL* ssl) const;
  void operator()(SSL_CTX* context) const;
};
using Session = std::unique_ptr<SSL, FreeSsl>;
using Context = std::unique_ptr<SSL_CTX, FreeSsl>;

// TLS over any other stream, which may itself be TLS.
class TlsStream final : public Stream {
 public:
  // `session` has been told which side it is on.
  TlsStream(std::unique_ptr<Stream> carrier, Session session);
  ~TlsStream() override;

  // Must succeed before anything else is called.
  Task<Result<>> handshake(Timer& deadline);

  void queue(std::string_view bytes) override;
  void write(std::string_view bytes) override;
  void finish() override;
  Socket& socket() override { return carrier_->socket(); }
  bool agreed_on_http2() const override;
  std::optional<std::string_view> why_rejected() const override;

 private:
  friend struct CarrierBio;

  Input receive(std::span<char> buffer) override;
  [[nodiscard]] bool may_receive() const override;
  [[nodiscard]] Status status_after(int result);
  [[nodiscard]] std::string handshake_failure();
  void encrypt(std::string_view bytes);

  std::unique_ptr<Stream> carrier_;
  Session session_;
  std::string unencrypted_;  // Small pieces, gathered into one record.
  Status carrier_status_ = Status::blocked;
  Status ending_ = Status::data;  // Becomes ended or broken, and then stays so.
  std::size_t unasked_output_ = 0;
  bool reading_ = false;
  bool finished_ = false;
  bool owes_certificate_ = false;  // The server asked for one, and has not yet shown that it can do without.
};

}  // namespace srt::tls
