#include "proxy/tls/verifier.hpp"

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

namespace srt::tls {
namespace {

using HeldResumption = std::shared_ptr<Resumption>;

// Tickets come at any time after the handshake, so the session itself must keep their destination alive.
int resumption_slot() {
  const auto release = [](void*, void* held, CRYPTO_EX_DATA*, int, long, void*) {
    delete static_cast<HeldResumption*>(held);
  };
  static const int slot = SSL_get_ex_new_index(0, nullptr, nullptr, nullptr, release);
  return slot;
}

int keep_session(SSL* ssl, SSL_SESSION* session) {
  (*static_cast<HeldResumption*>(SSL_get_ex_data(ssl, resumption_slot())))->session.reset(session, SSL_SESSION_free);
  return 1;  // We own it now.
}

bool present(SSL* ssl, const certs::KeyPair& own) {
  const auto add_link = [&](const certs::Owned<X509>& link) { return SSL_add1_chain_cert(ssl, link.get()) == 1; };
  return SSL_use_cert_and_key(ssl, own.chain.front().get(), own.key.get(), nullptr, 1) == 1 &&
         std::ranges::all_of(std::span(own.chain).subspan(1), add_link);
}

bool expect_name(SSL* ssl, const Host& host) {
  X509_VERIFY_PARAM* expected = SSL_get0_param(ssl);
  if (const auto& address = host.address()) {
    return X509_VERIFY_PARAM_set1_ip(expected, address->bytes().data(), address->bytes().size()) == 1;
  }
  X509_VERIFY_PARAM_set_hostflags(expected, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  return X509_VERIFY_PARAM_set1_host(expected, host.text().data(), host.text().size()) == 1 &&
         SSL_set_tlsext_host_name(ssl, host.text().c_str()) == 1;
}

}  // namespace

Context Verifier::make_client_context() {
  Context context = make_context(TLS_client_method());
  if (!context) return nullptr;
  const auto verify = [](X509_STORE_CTX* chain, void* self) {
    return static_cast<Verifier*>(self)->roots_.load()->verify(chain) ? 1 : 0;
  };
  SSL_CTX_set_cert_verify_callback(context.get(), verify, this);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_CLIENT | SSL_SESS_CACHE_NO_INTERNAL);
  SSL_CTX_sess_set_new_cb(context.get(), keep_session);
  return context;
}

Session Verifier::session_for(const Host& host, Versions versions, std::shared_ptr<Resumption> resumption) {
  Session session = context_.new_session([this] { return make_client_context(); });
  if (!session || !expect_name(session.get(), host)) return nullptr;
  const auto offer = protocol_list(versions);
  if (SSL_set_alpn_protos(session.get(), offer.data(), static_cast<unsigned>(offer.size())) != 0) return nullptr;
  if (resumption->session) SSL_set_session(session.get(), resumption->session.get());
  SSL_set_ex_data(session.get(), resumption_slot(), new HeldResumption(std::move(resumption)));
  SSL_set_connect_state(session.get());
  return session;
}

Task<Result<std::unique_ptr<Stream>>> Verifier::connect(std::unique_ptr<Stream> carrier, const Host& host,
                                                        Versions versions, const certs::KeyPair* own,
                                                        std::shared_ptr<Resumption> resumption, Timer& deadline) {
  Session session = session_for(host, versions, std::move(resumption));
  if (!session || (own != nullptr && !present(session.get(), *own)))
    co_return fail("cannot set up TLS: {}", certs::take_error());
  auto stream = std::make_unique<TlsStream>(std::move(carrier), std::move(session));
  Result<> shaken = co_await stream->handshake(deadline);
  if (!shaken) co_return failure_of(shaken);
  co_return std::move(stream);
}

}  // namespace srt::tls
