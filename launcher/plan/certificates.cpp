#include "launcher/plan/certificates.hpp"

#include <sha1.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/base64.hpp"
#include "base/format.hpp"
#include "base/frame.hpp"
#include "base/json.hpp"
#include "base/text.hpp"

namespace srt::launcher {
namespace {

constexpr std::string_view begin_marker = "-----BEGIN ";
constexpr std::string_view plain_label = "CERTIFICATE";
constexpr std::string_view trusted_label = "TRUSTED CERTIFICATE";
constexpr std::size_t line_length = 64;

constexpr char der_sequence = 0x30;
constexpr char der_bit_string = 0x03;

// Removes the DER element at the start of `der`, and returns its content.
std::optional<std::string_view> take_element(std::string_view& der, char tag) {
  if (der.size() < 2 || der[0] != tag) return std::nullopt;
  std::size_t length = static_cast<unsigned char>(der[1]);
  der.remove_prefix(2);
  if (length >= 0x80) {
    const std::size_t digits = std::exchange(length, 0) - 0x80;
    if (digits == 0 || digits > 3 || digits > der.size()) return std::nullopt;
    for (const unsigned char digit : der.substr(0, digits)) length = (length << 8) | digit;
    der.remove_prefix(digits);
  }
  if (length > der.size()) return std::nullopt;
  const std::string_view content = der.substr(0, length);
  der.remove_prefix(length);
  return content;
}

// No format of key has this shape, and neither has a block that was cut short, for which clients would reject them all.
bool is_shaped_like_certificate(std::string_view der, bool has_uses) {
  auto fields = take_element(der, der_sequence);
  if (has_uses && !der.empty() && !take_element(der, der_sequence)) return false;
  return fields && der.empty() && take_element(*fields, der_sequence) && take_element(*fields, der_sequence) &&
         take_element(*fields, der_bit_string) && fields->empty();
}

std::string without_blanks(std::string_view body) {
  std::string digits;
  digits.reserve(body.size());
  while (!body.empty()) digits += take_until(body, '\n');
  for (const char blank : {'\r', ' ', '\t'}) {
    if (digits.contains(blank)) std::erase(digits, blank);  // Looking is many times as fast as erasing nothing.
  }
  return digits;
}

void append_java_text(std::string& out, std::string_view short_text) {
  out.append({'\0', static_cast<char>(short_text.size())}).append(short_text);
}

std::string java_checksum(std::string_view store) {
  std::string salt;
  for (const char c : std::string_view("changeit")) salt.append({'\0', c});
  salt += "Mighty Aphrodite";  // The format says so.
  SHA1_CTX context;
  SHA1Init(&context);
  for (const std::string_view part : {std::string_view(salt), store}) {
    SHA1Update(&context, reinterpret_cast<const std::uint8_t*>(part.data()), part.size());
  }
  std::array<std::uint8_t, SHA1_DIGEST_LENGTH> digest{};
  SHA1Final(digest.data(), &context);
  return {digest.begin(), digest.end()};
}

}  // namespace

std::size_t TrustBundle::add(std::string_view pem) {
  std::size_t found = 0;
  for (std::size_t start = 0; (start = pem.find(begin_marker)) != std::string_view::npos;) {
    pem.remove_prefix(start + begin_marker.size());
    const bool has_uses = pem.starts_with(trusted_label);
    const std::string label = fmt::format("{}-----", has_uses ? trusted_label : plain_label);
    if (!pem.starts_with(label)) continue;
    pem.remove_prefix(label.size());
    const std::string_view body = pem.substr(0, pem.find('-'));
    if (pem.substr(body.size()).starts_with("-----END " + label) && add_block(body, has_uses)) ++found;
  }
  return found;
}

void TrustBundle::add(const TrustBundle& other) {
  for (const Certificate& certificate : other.certificates_) {
    if (known_.insert(certificate.base64).second) certificates_.push_back(certificate);
  }
}

bool TrustBundle::add_block(std::string_view body, bool has_uses) {
  std::string digits = without_blanks(body);
  if (known_.contains(digits)) return true;
  auto der = base64::decode(digits);
  if (!der || !is_shaped_like_certificate(*der, has_uses)) return false;
  known_.insert(digits);
  certificates_.push_back({std::move(*der), std::move(digits), has_uses});
  return true;
}

std::string TrustBundle::pem() const {
  std::string text;
  for (const Certificate& certificate : certificates_) {
    const std::string& body = certificate.base64;
    const std::string_view label = certificate.has_uses ? trusted_label : plain_label;
    text.append(begin_marker).append(label) += "-----\n";
    for (std::size_t at = 0; at < body.size(); at += line_length) text.append(body, at, line_length) += '\n';
    text.append("-----END ").append(label) += "-----\n";
  }
  return text;
}

std::string TrustBundle::browser_policy() const {
  json::Array list;
  for (const Certificate& certificate : certificates_) {
    if (!certificate.has_uses) list.emplace_back(certificate.base64);
  }
  return json::to_text(json::Object{{"CACertificates", std::move(list)}});
}

std::string TrustBundle::java_key_store() const {
  constexpr std::uint32_t magic = 0xfeedfeed, version = 2, trusted_certificate = 2;
  std::string store;
  const auto count = static_cast<std::uint32_t>(std::ranges::count(certificates_, false, &Certificate::has_uses));
  for (const auto word : {magic, version, count}) append_big_endian(store, word);
  for (std::size_t i = 0; i < certificates_.size(); ++i) {
    if (certificates_[i].has_uses) continue;
    append_big_endian(store, trusted_certificate);
    append_java_text(store, fmt::format("srt-{}", i));
    store.append(8, '\0');  // When the entry was made.
    append_java_text(store, "X.509");
    append_frame(store, certificates_[i].der);
  }
  return store + java_checksum(store);
}

}  // namespace srt::launcher
