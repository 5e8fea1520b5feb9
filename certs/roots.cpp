#include "certs/roots.hpp"

#include <openssl/err.h>
#include <openssl/x509.h>
#include <openssl/x509v3.h>

#include "base/fd.hpp"
#include "certs/digest.hpp"
#include "certs/pem.hpp"
#include "policy/trust_files.hpp"

namespace srt::certs {
namespace {

// Walks the elements of DER without decoding them.
class DerCursor {
 public:
  explicit DerCursor(std::string_view der) : at_(bytes_of(der)), end_(at_ + der.size()) {}

  // Moves to the content of the next element, and returns its length.
  long enter() {
    constexpr int failed = 0x80;
    long length = 0;
    int tag = 0;
    int tag_class = 0;
    if ((ASN1_get_object(&at_, &length, &tag, &tag_class, end_ - at_) & failed) == 0) return length;
    at_ = end_;
    return 0;
  }
  void skip() {
    const long length = enter();
    at_ += length;
  }
  [[nodiscard]] bool is_at(unsigned char tag) const { return at_ != end_ && *at_ == tag; }
  Owned<X509_NAME> take_name() { return Owned<X509_NAME>(d2i_X509_NAME(nullptr, &at_, end_ - at_)); }

 private:
  const unsigned char* at_;
  const unsigned char* end_;
};

// See RFC 5280, section 4.1.
Owned<X509_NAME> subject_in(std::string_view der) {
  constexpr unsigned char version_tag = 0xa0;
  DerCursor cursor(der);
  cursor.enter();  // The certificate.
  cursor.enter();  // The part that is signed.
  if (cursor.is_at(version_tag)) cursor.skip();
  cursor.skip();  // Serial number.
  cursor.skip();  // Signature algorithm.
  cursor.skip();  // Issuer.
  cursor.skip();  // Validity.
  return cursor.take_name();
}

// With the uses that a TRUSTED CERTIFICATE allows or rejects.
Owned<X509> decode_root(std::string_view der) {
  const unsigned char* bytes = bytes_of(der);
  Owned<X509> root(d2i_X509_AUX(nullptr, &bytes, static_cast<long>(der.size())));
  if (root) X509_check_purpose(root.get(), -1, 0);  // Fills its cache of extensions now, before threads share it.
  return root;
}

}  // namespace

bool Roots::ByName::precedes(const X509_NAME* a, const X509_NAME* b) { return X509_NAME_cmp(a, b) < 0; }

void Roots::prepare() {
  const std::scoped_lock lock(mutex_);
  for (const std::string& pem : std::exchange(unfiled_, {})) {
    digest_ = sha256_hex(digest_ + sha256_hex(pem));
    file(pem);
  }
}

// Whatever fails on the way leaves fewer roots, and so can only refuse more.
bool Roots::verify(X509_STORE_CTX* chain) {
  prepare();
  const std::unique_ptr<STACK_OF(X509), decltype([](STACK_OF(X509) * stack) { sk_X509_free(stack); })> trusted(
      sk_X509_new_null());
  for (X509* root : candidates_for(chain)) sk_X509_push(trusted.get(), root);
  ERR_clear_error();
  X509_STORE_CTX_set0_trusted_stack(chain, trusted.get());
  X509_STORE_CTX_set_flags(chain, X509_V_FLAG_PARTIAL_CHAIN);
  return X509_verify_cert(chain) == 1;
}

// Any root ends a chain, so it is either the leaf itself or the issuer of something that the server sent.
std::vector<X509*> Roots::candidates_for(X509_STORE_CTX* chain) {
  const X509* leaf = X509_STORE_CTX_get0_cert(chain);
  std::set<const X509_NAME*, ByName> names{X509_get_subject_name(leaf), X509_get_issuer_name(leaf)};
  const STACK_OF(X509)* sent = X509_STORE_CTX_get0_untrusted(chain);
  for (int at = 0; at < sk_X509_num(sent); ++at) names.insert(X509_get_issuer_name(sk_X509_value(sent, at)));

  const std::scoped_lock lock(mutex_);
  std::vector<X509*> candidates;
  for (const X509_NAME* name : names) std::ranges::copy(with_subject(name), std::back_inserter(candidates));
  return candidates;
}

std::vector<X509*> Roots::with_subject(const X509_NAME* subject) {
  if (!hashed_directory_.empty()) search_directory(subject);
  std::vector<X509*> roots;
  const auto found = filed_.find(subject);
  if (found == filed_.end()) return roots;
  for (auto& [der, root] : found->second) {
    if (!root) root = decode_root(der);
    if (root) roots.push_back(root.get());
  }
  return roots;
}

// A hash that has no file is not remembered, since servers choose the names.
void Roots::search_directory(const X509_NAME* subject) {
  const unsigned long hash = X509_NAME_hash_ex(subject, nullptr, nullptr, nullptr);
  if (hashes_read_.contains(hash)) return;
  for (int number = 0; true; ++number) {
    const std::string path = fmt::format("{}/{:08x}.{}", hashed_directory_, hash, number);
    const auto pem = read_regular_file(path, trust_files::max_size);
    if (!pem) return;
    hashes_read_.insert(hash);
    file(*pem);
  }
}

void Roots::file(std::string_view pem) {
  for (std::string& der : undecoded_roots(pem)) {
    if (auto subject = subject_in(der)) filed_[std::move(subject)].try_emplace(std::move(der));
  }
  ERR_clear_error();
}

}  // namespace srt::certs
