#include "certs/key_set.hpp"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/objects.h>
#include <openssl/param_build.h>
#include <openssl/sha.h>

#include <algorithm>

#include "base/base64.hpp"

namespace srt::certs {
namespace {

constexpr int min_rsa_bits = 2048;
constexpr std::size_t max_keys_tried = 8;

struct SigningAlgorithm {
  std::string_view name;
  const char* digest;
  std::string_view curve;  // Empty for RSA.
  int bits = 0;

  [[nodiscard]] int number_size() const { return (bits + 7) / 8; }
  [[nodiscard]] bool suits(EVP_PKEY* key) const {
    if (curve.empty()) return EVP_PKEY_is_a(key, "RSA") == 1 && EVP_PKEY_get_bits(key) >= min_rsa_bits;
    std::array<char, 64> group{};
    const bool has_group =
        EVP_PKEY_is_a(key, "EC") == 1 && EVP_PKEY_get_group_name(key, group.data(), group.size(), nullptr) == 1;
    return has_group && OBJ_txt2nid(group.data()) == EC_curve_nist2nid(std::string(curve).c_str());
  }
};

constexpr auto signing_algorithms = std::to_array<SigningAlgorithm>({
    {"RS256", "SHA256"},
    {"RS384", "SHA384"},
    {"RS512", "SHA512"},
    {"ES256", "SHA256", "P-256", 256},
    {"ES384", "SHA384", "P-384", 384},
    {"ES512", "SHA512", "P-521", 521},
});

const SigningAlgorithm* algorithm_for(EVP_PKEY* key) {
  const auto* found =
      std::ranges::find_if(signing_algorithms, [&](const SigningAlgorithm& each) { return each.suits(key); });
  return found != signing_algorithms.end() ? found : nullptr;
}

std::string bytes_in(const json::Value& key, std::string_view name) {
  return base64::decode(trimmed(key.text_at(name), "="), base64::Alphabet::url).value_or("");
}

std::string url_base64(std::string_view bytes) { return base64::encode(bytes, base64::Alphabet::url); }

BIGNUM* number_from(std::string_view bytes) {
  return BN_bin2bn(bytes_of(bytes), static_cast<int>(bytes.size()), nullptr);
}

std::string bytes_from(const BIGNUM* number, int size) {
  std::string bytes(size, '\0');
  BN_bn2binpad(number, reinterpret_cast<unsigned char*>(bytes.data()), size);
  return bytes;
}

Owned<EVP_PKEY> public_key_in(const json::Value& jwk) {
  const std::string type(jwk.text_at("kty"));
  const std::string curve(jwk.text_at("crv"));
  const std::string point = '\4' + bytes_in(jwk, "x") + bytes_in(jwk, "y");
  const auto modulus = held<BN_free>(number_from(bytes_in(jwk, "n")));
  const auto exponent = held<BN_free>(number_from(bytes_in(jwk, "e")));
  const auto builder = held<OSSL_PARAM_BLD_free>(OSSL_PARAM_BLD_new());
  if (!builder || !modulus || !exponent) return nullptr;
  if (type == "RSA" && BN_num_bits(exponent.get()) > 1) {
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_N, modulus.get());
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_E, exponent.get());
  } else if (type == "EC") {
    OSSL_PARAM_BLD_push_utf8_string(builder.get(), OSSL_PKEY_PARAM_GROUP_NAME, curve.c_str(), 0);
    OSSL_PARAM_BLD_push_octet_string(builder.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(), point.size());
  } else {
    return nullptr;
  }
  const auto parameters = held<OSSL_PARAM_free>(OSSL_PARAM_BLD_to_param(builder.get()));
  const auto context = held<EVP_PKEY_CTX_free>(EVP_PKEY_CTX_new_from_name(nullptr, type.c_str(), nullptr));
  EVP_PKEY* key = nullptr;
  if (parameters && EVP_PKEY_fromdata_init(context.get()) == 1)
    EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_PUBLIC_KEY, parameters.get());
  ERR_clear_error();
  return Owned<EVP_PKEY>(key);
}

// A token has the two numbers of an ECDSA signature side by side, and OpenSSL has them in DER.
std::string as_der(std::string_view signature, const SigningAlgorithm& algorithm) {
  const auto numbers = held<ECDSA_SIG_free>(ECDSA_SIG_new());
  if (!numbers || std::ssize(signature) != 2L * algorithm.number_size()) return {};
  const std::size_t half = signature.size() / 2;
  if (ECDSA_SIG_set0(numbers.get(), number_from(signature.substr(0, half)), number_from(signature.substr(half))) != 1)
    return {};
  std::string der(signature.size() + 16, '\0');
  auto* end = reinterpret_cast<unsigned char*>(der.data());
  der.resize(std::max(i2d_ECDSA_SIG(numbers.get(), &end), 0));
  return der;
}

std::string side_by_side(std::string_view der, const SigningAlgorithm& algorithm) {
  const unsigned char* start = bytes_of(der);
  const auto numbers = held<ECDSA_SIG_free>(d2i_ECDSA_SIG(nullptr, &start, std::ssize(der)));
  if (!numbers) return {};
  return bytes_from(ECDSA_SIG_get0_r(numbers.get()), algorithm.number_size()) +
         bytes_from(ECDSA_SIG_get0_s(numbers.get()), algorithm.number_size());
}

bool is_signed_by(EVP_PKEY* key, const SigningAlgorithm& algorithm, const Token& token) {
  const std::string signature = algorithm.curve.empty() ? token.signature : as_der(token.signature, algorithm);
  const auto context = held<EVP_MD_CTX_free>(EVP_MD_CTX_new());
  const bool holds =
      context &&
      EVP_DigestVerifyInit_ex(context.get(), nullptr, algorithm.digest, nullptr, nullptr, key, nullptr) == 1 &&
      EVP_DigestVerify(context.get(), bytes_of(signature), signature.size(), bytes_of(token.signed_text),
                       token.signed_text.size()) == 1;
  ERR_clear_error();
  return holds;
}

// The members that a thumbprint covers, in its order.
json::Object members_of(EVP_PKEY* key, const SigningAlgorithm& algorithm) {
  const auto parameter = [&](const char* name) {
    BIGNUM* number = nullptr;
    if (EVP_PKEY_get_bn_param(key, name, &number) != 1) return std::string();
    return url_base64(bytes_from(held<BN_free>(number).get(), std::max(BN_num_bytes(number), algorithm.number_size())));
  };
  if (algorithm.curve.empty())
    return {{"e", parameter(OSSL_PKEY_PARAM_RSA_E)}, {"kty", "RSA"}, {"n", parameter(OSSL_PKEY_PARAM_RSA_N)}};
  return {{"crv", algorithm.curve},
          {"kty", "EC"},
          {"x", parameter(OSSL_PKEY_PARAM_EC_PUB_X)},
          {"y", parameter(OSSL_PKEY_PARAM_EC_PUB_Y)}};
}

std::string thumbprint_of(const json::Object& members) {
  const std::string text = json::to_text(members);
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256(bytes_of(text), text.size(), reinterpret_cast<unsigned char*>(digest.data()));
  return url_base64(digest);
}

constexpr std::string_view usable_keys = "RSA of 2048 bits or more, or EC on P-256, P-384 or P-521";

}  // namespace

Result<KeySet> KeySet::parse(std::string_view text) {
  const auto document = json::parse(text);
  if (!document) return fail("line {}: {}", document.error().line, document.error().message);
  const json::Value* list = document->find("keys");
  const auto* keys = list != nullptr ? list->get<json::Array>() : nullptr;
  if (keys == nullptr || keys->size() > max_keys)
    return fail("it must be an object whose keys is a list of at most {}", max_keys);
  KeySet set;
  for (const json::Value& jwk : *keys) {
    Owned<EVP_PKEY> key = jwk.find("use") == nullptr || jwk.text_at("use") == "sig" ? public_key_in(jwk) : nullptr;
    if (key && algorithm_for(key.get()) != nullptr)
      set.keys_.push_back({std::string(jwk.text_at("kid")), std::string(jwk.text_at("alg")), std::move(key)});
  }
  if (set.keys_.empty() && !keys->empty()) return fail("none of its keys is for signing, and is {}", usable_keys);
  return set;
}

bool KeySet::verifies(const Token& token) const {
  const auto* algorithm = std::ranges::find(signing_algorithms, token.algorithm, &SigningAlgorithm::name);
  if (algorithm == signing_algorithms.end()) return false;
  std::size_t tried = 0;
  return std::ranges::any_of(keys_, [&](const Key& each) {
    const bool is_meant = (each.id.empty() || token.key_id.empty() || each.id == token.key_id) &&
                          (each.algorithm.empty() || each.algorithm == token.algorithm);
    return is_meant && algorithm->suits(each.key.get()) && ++tried <= max_keys_tried &&
           is_signed_by(each.key.get(), *algorithm, token);
  });
}

Result<json::Value> public_key_set_of(EVP_PKEY* key) {
  const SigningAlgorithm* algorithm = algorithm_for(key);
  if (algorithm == nullptr) return fail("the key must be {}", usable_keys);
  json::Object jwk = members_of(key, *algorithm);
  jwk.insert(jwk.end(), {{"kid", thumbprint_of(jwk)}, {"use", "sig"}, {"alg", algorithm->name}});
  return json::Object{{"keys", json::Array{json::Value(std::move(jwk))}}};
}

Result<std::string> sign_token(const json::Value& claims, EVP_PKEY* key) {
  const SigningAlgorithm* algorithm = algorithm_for(key);
  if (algorithm == nullptr) return fail("the key must be {}", usable_keys);
  const json::Object header{
      {"alg", algorithm->name}, {"typ", "JWT"}, {"kid", thumbprint_of(members_of(key, *algorithm))}};
  const std::string text = url_base64(json::to_text(header)) + '.' + url_base64(json::to_text(claims));
  const auto context = held<EVP_MD_CTX_free>(EVP_MD_CTX_new());
  std::string signature(EVP_PKEY_get_size(key), '\0');
  std::size_t size = signature.size();
  if (!context ||
      EVP_DigestSignInit_ex(context.get(), nullptr, algorithm->digest, nullptr, nullptr, key, nullptr) != 1 ||
      EVP_DigestSign(context.get(), reinterpret_cast<unsigned char*>(signature.data()), &size, bytes_of(text),
                     text.size()) != 1) {
    return fail("cannot sign: {}", take_error());
  }
  signature.resize(size);
  return text + '.' + url_base64(algorithm->curve.empty() ? signature : side_by_side(signature, *algorithm));
}

}  // namespace srt::certs
