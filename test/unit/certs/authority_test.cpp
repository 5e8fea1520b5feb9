#include "certs/authority.hpp"

#include <doctest/doctest.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <sys/mman.h>

#include <algorithm>

#include "base/fd.hpp"
#include "certs/pem.hpp"
#include "certs/root_sources.hpp"
#include "policy/trust_files.hpp"

namespace srt::certs {
namespace {

using std::chrono::days;

Host host(std::string_view text) { return Host::parse(text).value(); }

Signer signer_with(const AuthorityProfile& profile = {}, Time now = current_time()) {
  return issue_authority(profile, now).value();
}

std::string certificate_of(const auto& pair) { return to_pem(pair.certificate.get()).value(); }
std::string key_of(const auto& pair) { return to_pem(pair.key.get()).value(); }
std::string both_of(const auto& pair) { return certificate_of(pair) + key_of(pair); }

Signer rekeyed(EVP_PKEY* key, const EVP_MD* digest) {
  Signer signer{signer_with().certificate, Owned<EVP_PKEY>(key)};
  REQUIRE(X509_set_pubkey(signer.certificate.get(), key) == 1);
  REQUIRE(X509_sign(signer.certificate.get(), key, digest) > 0);
  return signer;
}

std::string traditional_key_of(const Signer& signer, const EVP_CIPHER* cipher = nullptr) {
  const Owned<BIO> out(BIO_new(BIO_s_mem()));
  std::string passphrase = "passphrase";
  PEM_write_bio_PrivateKey_traditional(out.get(), signer.key.get(), cipher, nullptr, 0, nullptr, passphrase.data());
  char* text = nullptr;
  const long size = BIO_get_mem_data(out.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

std::string verdict(X509_STORE* store, X509* certificate, const std::optional<Host>& server) {
  X509_STORE_CTX* context = X509_STORE_CTX_new();
  X509_STORE_CTX_init(context, store, certificate, nullptr);
  if (server) {
    X509_VERIFY_PARAM* checks = X509_STORE_CTX_get0_param(context);
    X509_VERIFY_PARAM_set_flags(checks, X509_V_FLAG_X509_STRICT);
    X509_VERIFY_PARAM_set_purpose(checks, X509_PURPOSE_SSL_SERVER);
    const char* name = server->text().c_str();
    server->address() ? X509_VERIFY_PARAM_set1_ip_asc(checks, name) : X509_VERIFY_PARAM_set1_host(checks, name, 0);
  }
  X509_verify_cert(context);
  std::string text = X509_verify_cert_error_string(X509_STORE_CTX_get_error(context));
  X509_STORE_CTX_free(context);
  return text;
}

// What a strict client that trusts `authority` says of its leaf, once that has crossed the wire.
std::string verdict(Authority& authority, std::string_view name) {
  const Owned<X509_STORE> store(X509_STORE_new());
  X509_STORE_add_cert(store.get(), authority.certificate());
  const auto leaf = first_certificate(certificate_of(*authority.leaf_for(host(name)).value())).value();
  return verdict(store.get(), leaf.get(), host(name));
}

int compare(const ASN1_TIME* time, Time other) { return ASN1_TIME_cmp_time_t(time, other.time_since_epoch().count()); }

TEST_CASE("leaves pass strict verification under every kind of authority") {
  const Signer ec = signer_with();
  const Signer rsa = rekeyed(EVP_PKEY_Q_keygen(nullptr, nullptr, "RSA", std::size_t{2048}), EVP_sha256());
  const std::string long_name = std::string(63, 'a') + "." + std::string(63, 'b') + ".test";
  struct Row {
    std::string_view why;
    Result<std::shared_ptr<Authority>> authority;
  };
  for (const Row& row : {
           Row{"generated", Authority::from_settings({})},
           Row{"RSA in PKCS#8", Authority::from_pem(both_of(rsa))},
           Row{"RSA in PKCS#1, key first", Authority::from_pem(traditional_key_of(rsa) + certificate_of(rsa))},
           Row{"EC in SEC 1, with a byte-order mark",
               Authority::from_pem("\xef\xbb\xbf" + certificate_of(ec) + traditional_key_of(ec))},
           Row{"an encrypted key is passed over",
               Authority::from_pem(traditional_key_of(rsa, EVP_aes_128_cbc()) + both_of(ec))},
       }) {
    INFO(row.why);
    REQUIRE(row.authority);
    for (const char* name : {"example.test", "127.0.0.1", "::1", long_name.c_str()}) {
      CHECK(verdict(**row.authority, name) == "ok");
    }
  }
}

TEST_CASE("a leaf has the promised profile") {
  const Time now = current_time();
  const Leaf leaf = issue_leaf(signer_with(), host("example.test"), now).value();
  X509* certificate = leaf.certificate.get();
  CHECK(EVP_PKEY_get_base_id(leaf.key.get()) == EVP_PKEY_EC);
  CHECK(EVP_PKEY_get_bits(leaf.key.get()) == 256);
  CHECK(X509_get_signature_nid(certificate) == NID_ecdsa_with_SHA256);
  CHECK(ASN1_STRING_length(X509_get0_serialNumber(certificate)) == 16);
  CHECK(compare(X509_get0_notBefore(certificate), now - days(1)) == 0);
  CHECK(compare(X509_get0_notAfter(certificate), now + days(98)) == 0);
  CHECK(X509_get_key_usage(certificate) == KU_DIGITAL_SIGNATURE);
  CHECK(X509_get_extended_key_usage(certificate) == XKU_SSL_SERVER);
  CHECK(X509_get0_subject_key_id(certificate) != nullptr);
  for (const int nid : {NID_basic_constraints, NID_key_usage}) {
    CHECK(X509_EXTENSION_get_critical(X509_get_ext(certificate, X509_get_ext_by_NID(certificate, nid, -1))) == 1);
  }
}

TEST_CASE("an authority that cannot sign is refused with the cause") {
  const Signer good = signer_with();
  struct Row {
    std::string pem;
    std::string_view cause;
  };
  for (const Row& row : {
           Row{key_of(good), "no PEM certificate"},
           Row{certificate_of(good), "no PEM private key"},
           Row{certificate_of(good) + traditional_key_of(good, EVP_aes_128_cbc()), "encrypted"},
           Row{certificate_of(good).substr(0, 200) + "\n" + key_of(good), "damaged"},
           Row{certificate_of(good) + key_of(signer_with()), "does not match"},
           Row{both_of(issue_leaf(good, host("leaf.test"), current_time()).value()), "not that of a CA"},
           Row{both_of(signer_with({}, current_time() + days(2))), "not yet valid"},
           Row{both_of(signer_with({.lifetime = days(1)}, current_time() - days(2))), "expired"},
           Row{both_of(rekeyed(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), nullptr)), "neither RSA nor EC"},
       }) {
    INFO(row.cause);
    const auto authority = Authority::from_pem(row.pem);
    REQUIRE(!authority);
    CHECK(authority.error().message.contains(row.cause));
  }
}

TEST_CASE("a leaf is reused, and replaced before it expires") {
  const auto authority = Authority::from_settings({}).value();
  const Time now = current_time();
  const auto first = authority->leaf_for(host("a.test"), now).value();
  CHECK(authority->leaf_for(host("a.test"), now + days(1)).value() == first);
  CHECK(authority->leaf_for(host("a.test"), now + days(97)).value() != first);
}

TEST_CASE("a leaf ends with its authority") {
  const Time now = current_time();
  const auto authority = Authority::from_pem(both_of(signer_with({.lifetime = days(2)}, now))).value();
  const auto leaf = authority->leaf_for(host("a.test"), now).value();
  CHECK(compare(X509_get0_notAfter(leaf->certificate.get()), now + days(2)) == 0);
  CHECK(authority->leaf_for(host("a.test"), now + days(3)).error().message.contains("expired"));
}

TEST_CASE("the cache is bounded") {
  const auto authority = Authority::from_settings({}).value();
  const std::weak_ptr<const Leaf> first = authority->leaf_for(host("first.test")).value();
  CHECK(!first.expired());
  for (std::size_t i = 0; i < Authority::max_cached_leaves; ++i) {
    std::ignore = authority->leaf_for(host(fmt::format("n{}.test", i)));
  }
  CHECK(first.expired());
}

TEST_CASE("a constrained authority is good only for what it lists") {
  const AuthorityProfile names{.permitted_names = {"a.test", ".b.test"}};
  const AuthorityProfile addresses{.permitted_addresses = {IpRange::parse("192.0.2.0/25").value()}};
  struct Row {
    std::string_view why;
    const AuthorityProfile& profile;
    std::string_view name;
    bool accepted;
  };
  for (const Row& row : {
           Row{"the name", names, "a.test", true},
           Row{"a subdomain", names, "x.a.test", true},
           Row{"only subdomains were listed", names, "b.test", false},
           Row{"a suffix is no subdomain", names, "xa.test", false},
           Row{"no IPv4 address was listed", names, "192.0.2.1", false},
           Row{"no IPv6 address was listed", names, "2001:db8::1", false},
           Row{"in the range", addresses, "192.0.2.127", true},
           Row{"just past it", addresses, "192.0.2.128", false},
           Row{"the other family", addresses, "2001:db8::1", false},
           Row{"no name was listed", addresses, "a.test", false},
       }) {
    INFO(row.why);
    const std::string said = verdict(*Authority::from_pem(both_of(signer_with(row.profile))).value(), row.name);
    CHECK((row.accepted ? said == "ok" : said.ends_with("subtree violation")));
  }
}

Signer signed_by(const Signer& issuer, const std::string& name) {
  Signer signer = signer_with({.common_name = name});
  X509_set_issuer_name(signer.certificate.get(), X509_get_subject_name(issuer.certificate.get()));
  REQUIRE(X509_sign(signer.certificate.get(), issuer.key.get(), EVP_sha256()) > 0);
  return signer;
}

TEST_CASE("the chain has the issuers in the file, from the nearest up, and nothing else") {
  const Signer root = signer_with({.common_name = "root"});
  const Signer middle = signed_by(root, "middle");
  const Signer own = signed_by(middle, "own");
  const std::string a = certificate_of(own), b = certificate_of(middle), c = certificate_of(root);
  const std::string namesake = certificate_of(signer_with({.common_name = "middle"}));
  const std::string damaged = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
  struct Row {
    std::string why, file, want;
  };
  const auto rows = {Row{"alone", a, a},
                     Row{"in order", a + b + c, a + b + c},
                     Row{"root first", c + b + a, a + b + c},
                     Row{"repeated", a + b + a + b, a + b},
                     Row{"a link is missing", a + c, a},
                     Row{"the right name with another key", a + namesake, a},
                     Row{"a damaged block", a + damaged + b, a + b}};
  for (const Row& row : rows) {
    INFO(row.why);
    CHECK(Authority::from_pem(row.file + key_of(own)).value()->chain_as_pem() == row.want);
  }
}

bool vouches_for(Roots& roots, X509* certificate) {
  X509_STORE_CTX* chain = X509_STORE_CTX_new();
  X509_STORE_CTX_init(chain, nullptr, certificate, nullptr);
  X509_STORE_CTX_set_trust(chain, X509_TRUST_SSL_SERVER);
  const bool verified = roots.verify(chain);
  X509_STORE_CTX_free(chain);
  return verified;
}

bool trusts(Roots& roots, const Signer& signer) {
  const Leaf leaf = issue_leaf(signer, host("a.test"), current_time()).value();
  return vouches_for(roots, first_certificate(certificate_of(leaf)).value().get());
}

std::string marked_for_servers(const Signer& signer, decltype(&X509_add1_trust_object) mark) {
  const Owned<X509> copy(X509_dup(signer.certificate.get()));
  mark(copy.get(), OBJ_nid2obj(NID_server_auth));
  const Owned<BIO> out(BIO_new(BIO_s_mem()));
  PEM_write_bio_X509_AUX(out.get(), copy.get());
  char* text = nullptr;
  const long size = BIO_get_mem_data(out.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

TEST_CASE("a root is found by its subject, and must hold the key") {
  const Signer own = signer_with();
  const std::string pem = certificate_of(own), namesake = certificate_of(signer_with());
  std::string with_crlf;
  for (const std::string_view line : split(pem, '\n')) with_crlf.append(line) += "\r\n";
  struct Row {
    std::string why;
    std::vector<std::string> texts;
    bool trusted;
  };
  for (const Row& row : {Row{"none", {}, false}, Row{"only a namesake", {namesake}, false},
                         Row{"after a namesake", {namesake, pem}, true}, Row{"with CRLF", {with_crlf}, true},
                         Row{"cut short", {pem.substr(0, pem.size() / 2)}, false},
                         Row{"after one that is cut short", {pem.substr(0, 92) + "\n" + pem}, true},
                         Row{"trusted for servers", {marked_for_servers(own, X509_add1_trust_object)}, true},
                         Row{"rejected for servers", {marked_for_servers(own, X509_add1_reject_object)}, false}}) {
    INFO(row.why);
    Roots roots(row.texts, "");
    CHECK(trusts(roots, own) == row.trusted);
  }
}

TEST_CASE("roots are those of the files as they were last read") {
  const Signer own = signer_with();
  const Signer later = signer_with({.common_name = "later"});
  const Fd file(memfd_create("roots", 0));
  RootSources sources({fmt::format("/proc/self/fd/{}", file.get())});
  std::vector<std::string> warnings;
  CHECK(sources.read(RootSources::Pace::on_demand, warnings).error().message.contains("no PEM certificate"));

  REQUIRE(write_all(file.get(), both_of(own)));
  const auto roots = sources.read(RootSources::Pace::on_demand, warnings).value();
  REQUIRE(write_all(file.get(), certificate_of(later)));
  CHECK(trusts(*roots, own));
  CHECK(!trusts(*roots, later));
  CHECK(trusts(*sources.read(RootSources::Pace::ahead, warnings).value(), later));
}

TEST_CASE("every valid root of the system's bundle is found") {
  std::string bundle;
  for (const char* path : trust_files::bundles) bundle += read_file(path, trust_files::max_size).value_or("");
  Roots roots({bundle}, "");
  const auto certificates = readable_certificates(bundle);
  REQUIRE(!certificates.empty());
  for (const Owned<X509>& root : certificates) {
    CHECK(vouches_for(roots, root.get()) == check_period(root.get(), current_time()).has_value());
  }
}

}  // namespace
}  // namespace srt::certs
