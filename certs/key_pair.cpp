#include "certs/key_pair.hpp"

#include <openssl/x509.h>

#include "base/fd.hpp"
#include "base/remedy.hpp"
#include "base/units.hpp"
#include "certs/pem.hpp"

namespace srt::certs {
namespace {

Result<std::string> read_pem_file(const std::string& path, std::string_view setting) {
  auto pem = read_regular_file(path, 16 * mib);
  if (!pem) return with_remedy_for_reading(fail("{}: cannot read {}: {}", setting, path, pem.error().message), path);
  return pem;
}

}  // namespace

Result<std::vector<Owned<X509>>> load_certificates(const std::string& path, std::string_view setting) {
  auto pem = read_pem_file(path, setting);
  if (!pem) return failure_of(pem);
  auto certificates = readable_certificates(*pem);
  if (certificates.size() < count_certificates(*pem)) return fail("{}: {} holds a damaged certificate", setting, path);
  if (certificates.empty()) return fail("{}: {} holds no PEM certificate", setting, path);
  return certificates;
}

Result<KeyPair> KeyPair::load(const std::string& cert_path, const std::string& key_path) {
  auto chain = load_certificates(cert_path, "certPath");
  if (!chain) return failure_of(chain);
  auto pem = read_pem_file(key_path, "keyPath");
  if (!pem) return failure_of(pem);
  auto key = first_unencrypted_key(*pem);
  if (!key) return fail("keyPath: {}: {}", key_path, key.error().message);
  if (X509_check_private_key(chain->front().get(), key->get()) != 1)
    return fail("keyPath: cannot use the key with that certificate: {}", take_error());
  return KeyPair{std::move(*chain), std::move(*key)};
}

}  // namespace srt::certs
