#include "certs/authority.hpp"

#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <mutex>

#include "base/fd.hpp"
#include "base/lru_cache.hpp"
#include "base/remedy.hpp"
#include "certs/pem.hpp"
#include "policy/trust_files.hpp"

namespace srt::certs {
namespace {

constexpr std::chrono::days leaf_reuse = leaf_lifetime / 2;

struct CachedLeaf {
  std::shared_ptr<const Leaf> leaf;
  Time minted;

  // A leaf can end early with its authority, and the clock can be set back.
  [[nodiscard]] bool is_fresh(Time now) const {
    return now < minted + leaf_reuse && check_period(leaf->certificate.get(), now).has_value();
  }
};

Result<Signer> checked(Signer signer) {
  X509* certificate = signer.certificate.get();
  const int key_type = EVP_PKEY_get_base_id(signer.key.get());
  if (key_type != EVP_PKEY_RSA && key_type != EVP_PKEY_EC) return fail("the CA key is neither RSA nor EC");
  if (X509_check_private_key(certificate, signer.key.get()) != 1) {
    ERR_clear_error();
    return fail("the CA key does not match the CA certificate");
  }
  if (X509_check_ca(certificate) == 0) {
    return fail("the CA certificate is not that of a CA: it needs CA:TRUE, and keyCertSign if it limits key usage");
  }
  if (auto valid = check_period(certificate, current_time()); !valid) {
    return fail("the CA certificate {}", valid.error().message);
  }
  return signer;
}

template <class T>
Result<T> load(std::string_view setting, const std::string& path, Result<T> (*decode)(std::string_view)) {
  auto text = read_named_file(path, trust_files::max_size);
  Result<T> decoded = text ? decode(*text) : failure_of(text);
  if (!decoded) return fail("network.tlsTerminate.{}: {}: {}", setting, path, decoded.error().message);
  return decoded;
}

Result<Signer> load_signer(const std::string& certificate_path, const std::string& key_path) {
  auto certificate = load("caCertPath", certificate_path, first_certificate);
  if (!certificate) return failure_of(certificate);
  auto key = load("caKeyPath", key_path, first_unencrypted_key);
  if (!key) return failure_of(key);
  auto signer = checked({std::move(*certificate), std::move(*key)});
  if (!signer) return fail("network.tlsTerminate: {} and {}: {}", certificate_path, key_path, signer.error().message);
  return signer;
}

}  // namespace

struct Authority::Parts {
  explicit Parts(Signer own) : signer(std::move(own)) {}

  const Signer signer;
  std::mutex mutex;
  LruCache<CachedLeaf> leaves{max_cached_leaves};
};

Authority::Authority(Signer signer) : parts_(std::make_unique<Parts>(std::move(signer))) {}
Authority::~Authority() = default;

Result<std::shared_ptr<Authority>> Authority::from_signer(Result<Signer> signer) {
  if (!signer) return failure_of(signer);
  return std::shared_ptr<Authority>(new Authority(std::move(*signer)));
}

Result<std::shared_ptr<Authority>> Authority::from_pem(std::string_view pem) {
  auto certificate = first_certificate(pem);
  if (!certificate) return failure_of(certificate);
  auto key = first_unencrypted_key(pem);
  if (!key) return failure_of(key);
  return from_signer(checked({std::move(*certificate), std::move(*key)}));
}

Result<std::shared_ptr<Authority>> Authority::from_settings(const TlsTerminateSettings& settings) {
  if (!settings.ca_cert_path && !settings.ca_key_path) return from_signer(issue_authority({}, current_time()));
  return from_signer(load_signer(settings.ca_cert_path.value_or(""), settings.ca_key_path.value_or("")));
}

X509* Authority::certificate() const { return parts_->signer.certificate.get(); }

std::time_t Authority::expiry() const { return expiry_of(certificate()).time_since_epoch().count(); }

// Two threads may both mint a leaf for a new host, which costs less than making every other thread wait.
Result<std::shared_ptr<const Leaf>> Authority::leaf_for(const Host& host, Time now) {
  {
    const std::scoped_lock lock(parts_->mutex);
    const CachedLeaf* cached = parts_->leaves.find(host.text());
    if (cached != nullptr && cached->is_fresh(now)) return cached->leaf;
  }
  auto minted = issue_leaf(parts_->signer, host, now);
  if (!minted) return failure_of(minted);
  const auto leaf = std::make_shared<const Leaf>(std::move(*minted));
  const std::scoped_lock lock(parts_->mutex);
  return parts_->leaves.put(host.text(), {leaf, now}).leaf;
}

}  // namespace srt::certs
