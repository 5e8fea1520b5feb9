#include "certs/openssl.hpp"

#include <openssl/err.h>
#include <openssl/x509.h>

#include "base/error.hpp"

namespace srt::certs {

void Free::operator()(BIO* bio) const { BIO_free_all(bio); }
void Free::operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
void Free::operator()(X509* certificate) const { X509_free(certificate); }
void Free::operator()(X509_NAME* name) const { X509_NAME_free(name); }
void Free::operator()(X509_STORE* store) const { X509_STORE_free(store); }

void load_configuration() { OPENSSL_init_crypto(OPENSSL_INIT_LOAD_CONFIG, nullptr); }

// The earliest entry is the cause; those after it come from the callers that passed it up.
std::string take_error() {
  const unsigned long code = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) return errno_text(ERR_GET_REASON(code));
  const char* reason = code == 0 ? nullptr : ERR_reason_error_string(code);
  return reason != nullptr ? reason : "unknown error";
}

}  // namespace srt::certs
