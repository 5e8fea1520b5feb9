#pragma once

#include <openssl/types.h>

#include <memory>
#include <string>
#include <string_view>

namespace srt::certs {

struct Free {
  void operator()(BIO* bio) const;
  void operator()(EVP_PKEY* key) const;
  void operator()(X509* certificate) const;
  void operator()(X509_NAME* name) const;
  void operator()(X509_STORE* store) const;
};

template <class T>
using Owned = std::unique_ptr<T, Free>;

// For an object that lives no longer than one function.
template <auto Release, class T>
auto held(T* object) {
  return std::unique_ptr<T, decltype(Release)>(object, Release);
}

[[nodiscard]] inline const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

// OpenSSL would otherwise read its configuration, and load the modules that it names, when it is first used.
void load_configuration();

// The cause of this thread's latest OpenSSL failure, in words. Empties the error queue.
[[nodiscard]] std::string take_error();

}  // namespace srt::certs
