#include "certs/issue.hpp"

#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <array>
#include <ctime>

namespace srt::certs {
namespace {

constexpr std::chrono::days clock_allowance(1);

std::string octets(const IpAddress& address) { return {address.bytes().begin(), address.bytes().end()}; }

std::string address_and_mask(const IpRange& range) {
  std::string value = octets(range.first);
  for (std::size_t i = 0; i < range.first.bytes().size(); ++i) {
    value += static_cast<char>(~(range.first.bytes()[i] ^ range.last.bytes()[i]));
  }
  return value;
}

Time time_of(const ASN1_TIME* time) {
  std::tm fields{};
  ASN1_TIME_to_tm(time, &fields);
  return Time(std::chrono::seconds(timegm(&fields)));
}

std::string text_of(Time time) {
  const std::time_t seconds = time.time_since_epoch().count();
  std::tm fields{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%F %T UTC", gmtime_r(&seconds, &fields))};
}

// The steps below return whether they succeeded, and leave the cause of a failure with OpenSSL.

bool set_random_serial(X509* certificate) {
  std::array<unsigned char, 16> serial{};
  if (RAND_bytes(serial.data(), serial.size()) != 1) return false;
  serial[0] = (serial[0] & 0x3f) | 0x40;  // Positive, and of full length.
  return ASN1_STRING_set(X509_get_serialNumber(certificate), serial.data(), serial.size()) == 1;
}

bool set_basics(X509* certificate, EVP_PKEY* key, Time start, Time end) {
  return certificate != nullptr && key != nullptr && X509_set_version(certificate, X509_VERSION_3) == 1 &&
         set_random_serial(certificate) && X509_set_pubkey(certificate, key) == 1 &&
         ASN1_TIME_set(X509_getm_notBefore(certificate), start.time_since_epoch().count()) != nullptr &&
         ASN1_TIME_set(X509_getm_notAfter(certificate), end.time_since_epoch().count()) != nullptr;
}

bool set_common_name(X509* certificate, std::string_view name) {
  return X509_NAME_add_entry_by_NID(X509_get_subject_name(certificate), NID_commonName, MBSTRING_UTF8, bytes_of(name),
                                    static_cast<int>(name.size()), -1, 0) == 1;
}

// Only for fixed text: this syntax would read a comma in a user's text as the start of another value.
bool add_fixed(X509* certificate, int nid, const char* value) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, nullptr, certificate, nullptr, nullptr, 0);
  const auto extension = held<X509_EXTENSION_free>(X509V3_EXT_nconf_nid(nullptr, &context, nid, value));
  return extension && X509_add_ext(certificate, extension.get(), -1) == 1;
}

bool add(X509* certificate, int nid, void* value, bool critical) {
  return X509_add1_ext_i2d(certificate, nid, value, critical ? 1 : 0, X509V3_ADD_DEFAULT) == 1;
}

bool add_authority_key_id(X509* certificate, X509* issuer) {
  const auto id = held<AUTHORITY_KEYID_free>(AUTHORITY_KEYID_new());
  if (!id) return false;
  if (const ASN1_OCTET_STRING* declared = X509_get0_subject_key_id(issuer)) {
    id->keyid = ASN1_OCTET_STRING_dup(declared);
  } else if (std::array<unsigned char, SHA_DIGEST_LENGTH> hash{};
             X509_pubkey_digest(issuer, EVP_sha1(), hash.data(), nullptr) == 1) {
    id->keyid = ASN1_OCTET_STRING_new();
    if (id->keyid == nullptr || ASN1_OCTET_STRING_set(id->keyid, hash.data(), hash.size()) != 1) return false;
  }
  return id->keyid != nullptr && add(certificate, NID_authority_key_identifier, id.get(), false);
}

bool set_name(GENERAL_NAME* name, int type, std::string_view value) {
  ASN1_STRING* string = ASN1_STRING_type_new(type == GEN_DNS ? V_ASN1_IA5STRING : V_ASN1_OCTET_STRING);
  GENERAL_NAME_set0_value(name, type, string);
  return string != nullptr && ASN1_STRING_set(string, value.data(), static_cast<int>(value.size())) == 1;
}

// The common name is left out where it would do harm. The alternative name is then critical, as RFC 5280 requires.
bool name_leaf(X509* leaf, const X509* issuer, const Host& host) {
  const bool is_too_long = host.text().size() > ub_common_name;
  // OpenSSL holds a dotted quad there against the issuer's constraints on DNS names.
  const bool would_be_misread = host.address() && X509_get_ext_by_NID(issuer, NID_name_constraints, -1) >= 0;
  const bool is_anonymous = is_too_long || would_be_misread;
  if (!is_anonymous && !set_common_name(leaf, host.text())) return false;

  const auto names = held<GENERAL_NAMES_free>(GENERAL_NAMES_new());
  auto name = held<GENERAL_NAME_free>(GENERAL_NAME_new());
  if (!names || !name || sk_GENERAL_NAME_push(names.get(), name.get()) <= 0) return false;
  const bool is_set = host.address() ? set_name(name.release(), GEN_IPADD, octets(*host.address()))
                                     : set_name(name.release(), GEN_DNS, host.text());
  return is_set && add(leaf, NID_subject_alt_name, names.get(), is_anonymous);
}

bool add_subtree(STACK_OF(GENERAL_SUBTREE) * &list, int type, std::string_view value) {
  if (list == nullptr) list = sk_GENERAL_SUBTREE_new_null();
  auto subtree = held<GENERAL_SUBTREE_free>(GENERAL_SUBTREE_new());
  if (list == nullptr || !subtree || sk_GENERAL_SUBTREE_push(list, subtree.get()) <= 0) return false;
  return set_name(subtree.release()->base, type, value);
}

// A kind of name that the constraints do not mention is not constrained, so both kinds always appear.
bool add_constraints(X509* certificate, const AuthorityProfile& profile) {
  if (profile.permitted_names.empty() && profile.permitted_addresses.empty()) return true;
  const auto constraints = held<NAME_CONSTRAINTS_free>(NAME_CONSTRAINTS_new());
  if (!constraints) return false;
  auto& permitted = constraints->permittedSubtrees;
  for (const std::string& name : profile.permitted_names) {
    if (!add_subtree(permitted, GEN_DNS, name)) return false;
  }
  // Verifiers disagree on how to exclude every name, but no real one ends in this.
  if (profile.permitted_names.empty() && !add_subtree(permitted, GEN_DNS, "invalid")) return false;
  for (const IpRange& range : profile.permitted_addresses) {
    if (!add_subtree(permitted, GEN_IPADD, address_and_mask(range))) return false;
  }
  for (const std::size_t size : {4, 16}) {
    const auto is_of_family = [&](const IpRange& range) { return range.first.bytes().size() == size; };
    if (std::ranges::any_of(profile.permitted_addresses, is_of_family)) continue;
    if (!add_subtree(constraints->excludedSubtrees, GEN_IPADD, std::string(2 * size, '\0'))) return false;
  }
  return add(certificate, NID_name_constraints, constraints.get(), true);
}

bool sign(X509* certificate, const Signer& signer) {
  return X509_set_issuer_name(certificate, X509_get_subject_name(signer.certificate.get())) == 1 &&
         X509_sign(certificate, signer.key.get(), EVP_sha256()) > 0;
}

Owned<EVP_PKEY> generate_key() { return Owned<EVP_PKEY>(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")); }

}  // namespace

Result<Signer> issue_authority(const AuthorityProfile& profile, Time now) {
  Signer signer{Owned<X509>(X509_new()), generate_key()};
  X509* certificate = signer.certificate.get();
  if (set_basics(certificate, signer.key.get(), now - clock_allowance, now + profile.lifetime) &&
      set_common_name(certificate, profile.common_name) &&
      add_fixed(certificate, NID_basic_constraints, "critical,CA:TRUE,pathlen:0") &&
      add_fixed(certificate, NID_key_usage, "critical,keyCertSign,cRLSign") &&
      add_fixed(certificate, NID_ext_key_usage, "serverAuth") &&
      add_fixed(certificate, NID_subject_key_identifier, "hash") && add_constraints(certificate, profile) &&
      sign(certificate, signer)) {
    return signer;
  }
  return fail("cannot make a CA: {}", take_error());
}

Result<Leaf> issue_leaf(const Signer& signer, const Host& host, Time now) {
  X509* issuer = signer.certificate.get();
  if (auto valid = check_period(issuer, now); !valid) return fail("the CA certificate {}", valid.error().message);
  const Time start = now - clock_allowance;
  const Time end = std::min<Time>(start + leaf_lifetime, expiry_of(issuer));

  Leaf leaf{Owned<X509>(X509_new()), generate_key()};
  X509* certificate = leaf.certificate.get();
  if (set_basics(certificate, leaf.key.get(), start, end) && name_leaf(certificate, issuer, host) &&
      add_fixed(certificate, NID_basic_constraints, "critical,CA:FALSE") &&
      add_fixed(certificate, NID_key_usage, "critical,digitalSignature") &&
      add_fixed(certificate, NID_ext_key_usage, "serverAuth") &&
      add_fixed(certificate, NID_subject_key_identifier, "hash") && add_authority_key_id(certificate, issuer) &&
      sign(certificate, signer)) {
    return leaf;
  }
  return fail("cannot make a certificate for {}: {}", host.text(), take_error());
}

Time expiry_of(const X509* certificate) { return time_of(X509_get0_notAfter(certificate)); }

Result<> check_period(const X509* certificate, Time now) {
  const Time start = time_of(X509_get0_notBefore(certificate));
  const Time end = expiry_of(certificate);
  if (now < start) return fail("is not yet valid: it starts at {}", text_of(start));
  if (now >= end) return fail("expired at {}", text_of(end));
  return {};
}

}  // namespace srt::certs
