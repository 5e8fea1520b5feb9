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

// At least one. A damaged block is an error only if there is no other.
Result<std::vector<Owned<X509>>> all_certificates(std::string_view pem) {
  auto certificates = readable_certificates(pem);
  if (!certificates.empty()) return certificates;
  return std::unexpected(first_certificate(pem).error());
}

Owned<X509> shared(X509* certificate) {
  X509_up_ref(certificate);
  return Owned<X509>(certificate);
}

bool has_signed(X509* issuer, X509* subject) {
  return X509_check_issued(issuer, subject) == X509_V_OK && X509_verify(subject, X509_get0_pubkey(issuer)) == 1;
}

// Sandboxes come to trust the chain, so a certificate that merely shares the file stays out of it.
std::vector<Owned<X509>> chain_from(X509* first, const std::vector<Owned<X509>>& others) {
  std::vector<Owned<X509>> chain;
  chain.push_back(shared(first));
  for (std::size_t at = 0; at < chain.size(); ++at) {
    for (const Owned<X509>& other : others) {
      const auto is_same = [&](const Owned<X509>& link) { return X509_cmp(link.get(), other.get()) == 0; };
      if (chain.size() == Authority::max_chain || std::ranges::any_of(chain, is_same)) continue;
      if (has_signed(other.get(), chain[at].get())) chain.push_back(shared(other.get()));
    }
  }
  ERR_clear_error();
  return chain;
}

}  // namespace

struct Authority::Parts {
  Parts(Signer own, const Certificates& others)
      : signer(std::move(own)), chain(chain_from(signer.certificate.get(), others)) {}

  const Signer signer;
  const Certificates chain;
  std::mutex mutex;
  LruCache<CachedLeaf> leaves{max_cached_leaves};
};

Authority::Authority(Signer signer, const Certificates& others)
    : parts_(std::make_unique<Parts>(std::move(signer), others)) {}
Authority::~Authority() = default;

Result<std::shared_ptr<Authority>> Authority::from_parts(const Certificates& certificates, Owned<EVP_PKEY> key) {
  const auto own = std::ranges::find_if(
      certificates, [&](const Owned<X509>& each) { return X509_check_private_key(each.get(), key.get()) == 1; });
  ERR_clear_error();
  auto signer = checked({shared(own != certificates.end() ? own->get() : certificates.front().get()), std::move(key)});
  if (!signer) return failure_of(signer);
  return std::shared_ptr<Authority>(new Authority(std::move(*signer), certificates));
}

Result<std::shared_ptr<Authority>> Authority::from_pem(std::string_view pem) {
  auto certificates = all_certificates(pem);
  if (!certificates) return failure_of(certificates);
  auto key = first_unencrypted_key(pem);
  if (!key) return failure_of(key);
  return from_parts(*certificates, std::move(*key));
}

Result<std::shared_ptr<Authority>> Authority::from_settings(const TlsTerminateSettings& settings) {
  if (!settings.ca_cert_path && !settings.ca_key_path) {
    auto signer = issue_authority({}, current_time());
    if (!signer) return failure_of(signer);
    return std::shared_ptr<Authority>(new Authority(std::move(*signer), {}));
  }
  const std::string certificate_path = settings.ca_cert_path.value_or("");
  const std::string key_path = settings.ca_key_path.value_or("");
  auto certificates = load("caCertPath", certificate_path, all_certificates);
  if (!certificates) return failure_of(certificates);
  auto key = load("caKeyPath", key_path, first_unencrypted_key);
  if (!key) return failure_of(key);
  auto authority = from_parts(*certificates, std::move(*key));
  if (authority) return authority;
  return fail("network.tlsTerminate: {} and {}: {}", certificate_path, key_path, authority.error().message);
}

X509* Authority::certificate() const { return parts_->signer.certificate.get(); }

const std::vector<Owned<X509>>& Authority::chain() const { return parts_->chain; }

Result<std::string> Authority::chain_as_pem() const {
  std::string text;
  for (const Owned<X509>& link : chain()) {
    auto pem = to_pem(link.get());
    if (!pem) return pem;
    text += *pem;
  }
  return text;
}

Result<std::string> Authority::as_pem() const {
  const Result<std::string> key = to_pem(parts_->signer.key.get());
  const Result<std::string> certificates = key ? chain_as_pem() : key;
  return certificates ? *key + *certificates : certificates;
}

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
