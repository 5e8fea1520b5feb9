#include "proxy/tls/listener_tls.hpp"

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <algorithm>

#include "certs/key_pair.hpp"
#include "proxy/tls/contexts.hpp"

namespace srt::tls {
namespace {

Result<> use_identity(SSL_CTX* context, const ListenerTlsSettings& settings) {
  auto pair = certs::KeyPair::load(settings.cert_path, settings.key_path);
  if (!pair) return failure_of(pair);
  if (SSL_CTX_use_cert_and_key(context, pair->chain.front().get(), pair->key.get(), nullptr, 1) != 1) {
    return fail("keyPath: cannot use the key with that certificate: {}", certs::take_error());
  }
  for (const auto& issuer : std::span(pair->chain).subspan(1)) SSL_CTX_add1_chain_cert(context, issuer.get());
  return {};
}

std::string text_of(const ASN1_STRING* string) {
  return {reinterpret_cast<const char*>(ASN1_STRING_get0_data(string)),
          static_cast<std::size_t>(ASN1_STRING_length(string))};
}

std::vector<std::string> names_of(const X509* certificate) {
  std::vector<std::string> names;
  const std::unique_ptr<GENERAL_NAMES, void (*)(GENERAL_NAMES*)> alternatives(
      static_cast<GENERAL_NAMES*>(X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)),
      GENERAL_NAMES_free);
  for (int at = 0; at < sk_GENERAL_NAME_num(alternatives.get()); ++at) {
    const GENERAL_NAME* name = sk_GENERAL_NAME_value(alternatives.get(), at);
    if (name->type == GEN_DNS || name->type == GEN_URI) names.push_back(text_of(name->d.ia5));
  }
  const X509_NAME* subject = X509_get_subject_name(certificate);
  const int common_name = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
  if (!alternatives && common_name >= 0) {
    names.push_back(text_of(X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, common_name))));
  }
  return names;
}

}  // namespace

Result<ListenerTls> ListenerTls::load(const ListenerTlsSettings& settings) {
  ListenerTls front;
  front.context_ = make_context(TLS_server_method());
  SSL_CTX* const context = front.context_.get();
  if (context == nullptr) return fail("certPath: cannot set up TLS: {}", certs::take_error());
  Result<> ready = use_identity(context, settings);
  if (ready && settings.client_ca_path) ready = front.verify_clients(settings);
  if (!ready) return failure_of(ready);
  // Without resumption, every connection proves its certificate afresh, expiry included.
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
  SSL_CTX_set_num_tickets(context, 0);
  return front;
}

// The system's roots are never among the authorities.
Result<> ListenerTls::verify_clients(const ListenerTlsSettings& settings) {
  auto authorities = certs::load_certificates(*settings.client_ca_path, "clientCaPath");
  if (!authorities) return failure_of(authorities);
  client_authorities_ = std::move(*authorities);
  requires_certificate_ = settings.require_client_cert;
  for (const auto& authority : client_authorities_) {
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context_.get()), authority.get());
    SSL_CTX_add_client_CA(context_.get(), authority.get());
  }
  SSL_CTX_set_verify(context_.get(), SSL_VERIFY_PEER | (requires_certificate_ ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0),
                     nullptr);
  return {};
}

bool ListenerTls::accepts_all_of(const ListenerTls& other) const {
  const auto is_ours = [&](const auto& theirs) {
    return std::ranges::any_of(client_authorities_,
                               [&](const auto& ours) { return X509_cmp(ours.get(), theirs.get()) == 0; });
  };
  return (!requires_certificate_ || other.requires_certificate_) &&
         std::ranges::all_of(other.client_authorities_, is_ours);
}

Task<Result<ListenerTls::Accepted>> ListenerTls::accept(std::unique_ptr<Stream> client, Timer& deadline) const {
  Session session(SSL_new(context_.get()));
  if (!session) co_return fail("cannot set up TLS: {}", certs::take_error());
  SSL* const ssl = session.get();
  SSL_set_accept_state(ssl);
  auto stream = std::make_unique<TlsStream>(std::move(client), std::move(session));
  Result<> shaken = co_await stream->handshake(deadline);
  if (!shaken) co_return failure_of(shaken);
  const X509* certificate = SSL_get0_peer_certificate(ssl);
  co_return Accepted{std::move(stream), certificate != nullptr ? names_of(certificate) : std::vector<std::string>()};
}

}  // namespace srt::tls
