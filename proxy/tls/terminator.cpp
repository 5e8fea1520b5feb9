#include "proxy/tls/terminator.hpp"

#include <openssl/ssl.h>

#include <algorithm>
#include <array>

#include "proxy/tls/client_hello.hpp"

namespace srt::tls {
namespace {

// What OpenSSL's callbacks share with accept(), during the handshake.
struct Greeting {
  const Terminator::Options& options;
  std::optional<std::string> server_name;
};

Greeting& greeting_of(SSL* ssl) { return *static_cast<Greeting*>(SSL_get_app_data(ssl)); }

std::optional<std::string> server_name_in_hello(SSL* ssl) {
  const unsigned char* bytes = nullptr;
  std::size_t size = 0;
  if (SSL_client_hello_get0_ext(ssl, TLSEXT_TYPE_server_name, &bytes, &size) != 1) return std::nullopt;
  return std::string(parse_server_name({reinterpret_cast<const char*>(bytes), size}).value_or(""));
}

Host name_for_leaf(const Greeting& greeting) {
  if (greeting.options.leaf_follows_server_name && greeting.server_name) {
    if (auto name = Host::parse(*greeting.server_name); name && !name->address()) return *name;
  }
  return greeting.options.host;
}

bool present_leaf(SSL* ssl, certs::Authority& authority, const Host& name) {
  const auto leaf = authority.leaf_for(name);
  if (!leaf) return false;
  // A session can be resumed only where its certificate would have been shown.
  const std::array<std::size_t, 2> scope = {std::hash<std::string>{}(name.text()), std::hash<void*>{}(&authority)};
  const auto add_link = [&](const certs::Owned<X509>& link) { return SSL_add1_chain_cert(ssl, link.get()) == 1; };
  return SSL_set_session_id_context(ssl, reinterpret_cast<const unsigned char*>(scope.data()), sizeof scope) == 1 &&
         SSL_use_cert_and_key(ssl, (*leaf)->certificate.get(), (*leaf)->key.get(), nullptr, 1) == 1 &&
         std::ranges::all_of(authority.chain(), add_link);
}

int on_client_hello(SSL* ssl, int* alert, void* /*argument*/) {
  Greeting& greeting = greeting_of(ssl);
  greeting.server_name = server_name_in_hello(ssl);
  if (present_leaf(ssl, greeting.options.authority, name_for_leaf(greeting))) return SSL_CLIENT_HELLO_SUCCESS;
  *alert = SSL_AD_INTERNAL_ERROR;
  return SSL_CLIENT_HELLO_ERROR;
}

int choose_protocol(SSL* ssl, const unsigned char** chosen, unsigned char* chosen_size, const unsigned char* offered,
                    unsigned offered_size, void* /*argument*/) {
  const Terminator::Options& options = greeting_of(ssl).options;
  const auto ours = protocol_list(options.versions);
  const int found = SSL_select_next_proto(const_cast<unsigned char**>(chosen), chosen_size, ours.data(),
                                          static_cast<unsigned>(ours.size()), offered, offered_size);
  if (found == OPENSSL_NPN_NEGOTIATED) return SSL_TLSEXT_ERR_OK;
  return options.insist_on_protocol ? SSL_TLSEXT_ERR_ALERT_FATAL : SSL_TLSEXT_ERR_NOACK;
}

Context make_server_context() {
  Context context = make_context(TLS_server_method());
  if (!context) return nullptr;
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);  // Tickets resume a session, and cost no memory.
  SSL_CTX_set_num_tickets(context.get(), 1);
  SSL_CTX_set_client_hello_cb(context.get(), on_client_hello, nullptr);
  SSL_CTX_set_alpn_select_cb(context.get(), choose_protocol, nullptr);
  return context;
}

}  // namespace

Task<Result<Terminator::Terminated>> Terminator::accept(std::unique_ptr<Stream> client, const Options& options,
                                                        Timer& deadline) {
  Session session = context_.new_session(make_server_context);
  if (!session) co_return fail("cannot set up TLS: {}", certs::take_error());
  Greeting greeting{options};
  SSL_set_app_data(session.get(), &greeting);  // There is no second handshake, so it is not used after this one.
  SSL_set_accept_state(session.get());

  auto stream = std::make_unique<TlsStream>(std::move(client), std::move(session));
  Result<> shaken = co_await stream->handshake(deadline);
  if (!shaken) co_return failure_of(shaken);
  co_return Terminated{std::move(stream), std::move(greeting.server_name)};
}

}  // namespace srt::tls
