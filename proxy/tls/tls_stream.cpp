#include "proxy/tls/tls_stream.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>

#include "certs/openssl.hpp"
#include "proxy/io/socket.hpp"
#include "proxy/io/timer.hpp"

namespace srt::tls {

constexpr std::size_t record_size = 16 * kib;
// OpenSSL answers some messages by itself, a request to renegotiate among them, and no back-pressure holds that in.
constexpr std::size_t max_unasked_output = 4 * kib;

void FreeSsl::operator()(SSL* ssl) const { SSL_free(ssl); }
void FreeSsl::operator()(SSL_CTX* context) const { SSL_CTX_free(context); }

// Lets OpenSSL read and write the carrier. Writing always succeeds, since a stream takes all that it is given.
struct CarrierBio {
  static TlsStream& stream_of(BIO* bio) { return *static_cast<TlsStream*>(BIO_get_data(bio)); }

  static int read(BIO* bio, char* buffer, std::size_t size, std::size_t* count) {
    TlsStream& stream = stream_of(bio);
    const bool provoked = stream.unasked_output_ > max_unasked_output;
    const auto [status, bytes] =
        provoked ? Stream::Input{Stream::Status::broken} : stream.carrier_->read_into({buffer, size});
    stream.carrier_status_ = status;
    *count = bytes.size();
    // An ending too is shown as "try again": OpenSSL would refuse to write after it, which would break a half-close.
    BIO_clear_retry_flags(bio);
    if (bytes.empty()) BIO_set_retry_read(bio);
    return bytes.empty() ? 0 : 1;
  }

  static int write(BIO* bio, const char* bytes, std::size_t size, std::size_t* count) {
    TlsStream& stream = stream_of(bio);
    if (stream.reading_) stream.unasked_output_ += size;
    stream.carrier_->queue({bytes, size});
    *count = size;
    return 1;
  }

  static BIO* make(TlsStream& stream) {
    static BIO_METHOD* const method = [] {
      BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "stream");
      BIO_meth_set_read_ex(made, read);
      BIO_meth_set_write_ex(made, write);
      BIO_meth_set_ctrl(made, [](BIO*, int command, long, void*) -> long { return command == BIO_CTRL_FLUSH ? 1 : 0; });
      return made;
    }();
    BIO* bio = BIO_new(method);
    BIO_set_data(bio, &stream);
    BIO_set_init(bio, 1);
    return bio;
  }
};

TlsStream::TlsStream(std::unique_ptr<Stream> carrier, Session session)
    : Stream(carrier->loop()), carrier_(std::move(carrier)), session_(std::move(session)) {
  BIO* bio = CarrierBio::make(*this);
  SSL_set_bio(session_.get(), bio, bio);
  if (SSL_is_server(session_.get()) == 1) return;
  const auto note_request = [](SSL* /*ssl*/, void* self) {
    static_cast<TlsStream*>(self)->owes_certificate_ = true;
    return 1;
  };
  SSL_set_cert_cb(session_.get(), note_request, this);
}

// OpenSSL would otherwise forbid resuming a session that ended without a goodbye.
TlsStream::~TlsStream() { SSL_set_shutdown(session_.get(), SSL_SENT_SHUTDOWN); }

Task<Result<>> TlsStream::handshake(Timer& deadline) {
  while (true) {
    ERR_clear_error();
    const int result = SSL_do_handshake(session_.get());
    const bool waiting = result != 1 && SSL_get_error(session_.get(), result) == SSL_ERROR_WANT_READ;
    carrier_->flush();
    // Only under TLS 1.3 does the server's verdict on a missing certificate come after the handshake.
    if (result == 1 && SSL_version(session_.get()) < TLS1_3_VERSION) owes_certificate_ = false;
    if (result == 1) co_return Result<>();
    if (!waiting) co_return fail("{}", handshake_failure());
    if (carrier_status_ != Status::blocked)
      co_return fail("{}", why_rejected().value_or("the connection closed during the handshake"));
    if (deadline.expired()) co_return fail("the handshake took too long");
    co_await any_of(changed(), deadline);
  }
}

std::string TlsStream::handshake_failure() {
  const std::string cause = certs::take_error();
  const long verified = SSL_get_verify_result(session_.get());
  return verified == X509_V_OK ? std::string(why_rejected().value_or(cause)) : X509_verify_cert_error_string(verified);
}

// Some servers that insist on a certificate close without an alert, but so may one that has failed in another way.
std::optional<std::string_view> TlsStream::why_rejected() const {
  if (!owes_certificate_) return std::nullopt;
  const bool had_alert = (SSL_get_shutdown(session_.get()) & SSL_RECEIVED_SHUTDOWN) != 0 && ending_ != Status::ended;
  if (SSL_get_certificate(session_.get()) != nullptr) {
    return had_alert
               ? "the server refused the client certificate of network.originCertificates"
               : "the server closed the connection after it was shown the certificate of network.originCertificates";
  }
  return had_alert ? "the server requires a client certificate; give the proxy one in network.originCertificates, or "
                     "list the host in tlsTerminate.excludeDomains, so that the client can present its own"
                   : "the server asked for a client certificate, got none and closed the connection; if it requires "
                     "one, give it in network.originCertificates, or list the host in tlsTerminate.excludeDomains";
}

bool TlsStream::agreed_on_http2() const {
  const unsigned char* name = nullptr;
  unsigned size = 0;
  SSL_get0_alpn_selected(session_.get(), &name, &size);
  return std::string_view(reinterpret_cast<const char*>(name), size) == "h2";
}

bool TlsStream::may_receive() const {
  return ending_ != Status::data || SSL_has_pending(session_.get()) == 1 || carrier_->may_read();
}

Stream::Input TlsStream::receive(std::span<char> buffer) {
  std::size_t filled = 0;
  while (ending_ == Status::data && filled < buffer.size() && may_receive()) {
    std::size_t count = 0;
    reading_ = true;
    const int result = SSL_read_ex(session_.get(), buffer.data() + filled, buffer.size() - filled, &count);
    reading_ = false;
    filled += count;
    if (result == 1) continue;
    const Status status = status_after(result);
    if (status != Status::blocked) ending_ = status;
    break;
  }
  if (filled > 0) owes_certificate_ = false;
  if (filled > 0) return {Status::data, std::string_view(buffer.data(), filled)};
  return {ending_ == Status::data ? Status::blocked : ending_};
}

Stream::Status TlsStream::status_after(int result) {
  const int error = SSL_get_error(session_.get(), result);
  if (error == SSL_ERROR_ZERO_RETURN) return Status::ended;
  if (error != SSL_ERROR_WANT_READ) {
    ERR_clear_error();
    carrier_->flush();  // The alert.
    return Status::broken;
  }
  // Many peers close without a close_notify. Between records that is an ordinary end, as it is for their other clients.
  const auto in_mid_record = [&] {
    return SSL_has_pending(session_.get()) == 1 || std::string_view(SSL_rstate_string(session_.get())) != "RH";
  };
  return carrier_status_ == Status::ended && in_mid_record() ? Status::broken : carrier_status_;
}

void TlsStream::encrypt(std::string_view bytes) {
  std::size_t count = 0;
  if (bytes.empty() || SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &count) == 1) return;
  ERR_clear_error();
  ending_ = Status::broken;
  socket().fail_output();
}

void TlsStream::queue(std::string_view bytes) {
  if (unencrypted_.size() + bytes.size() <= record_size) {
    unencrypted_ += bytes;
    return;
  }
  encrypt(std::exchange(unencrypted_, {}));
  encrypt(bytes);
}

void TlsStream::write(std::string_view bytes) {
  unencrypted_.empty() ? encrypt(bytes) : queue(bytes);
  encrypt(std::exchange(unencrypted_, {}));
  carrier_->flush();
}

void TlsStream::finish() {
  if (std::exchange(finished_, true)) return;
  encrypt(std::exchange(unencrypted_, {}));
  if (ending_ != Status::broken && SSL_shutdown(session_.get()) < 0) ERR_clear_error();
  carrier_->finish();
}

}  // namespace srt::tls
