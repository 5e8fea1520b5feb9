#include "certs/pem.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "base/text.hpp"

namespace srt::certs {
namespace {

struct Block {
  std::string_view label;
  std::string_view text;  // From its first line up to the next block.
};

// Cutting the text first keeps one damaged block from spoiling the rest.
std::vector<Block> blocks_in(std::string_view pem) {
  constexpr std::string_view begin = "-----BEGIN ";
  std::vector<Block> blocks;
  for (std::size_t start = pem.find(begin); start != std::string_view::npos;) {
    const std::size_t next = pem.find(begin, start + 1);
    const std::string_view text = pem.substr(start, next - start);
    std::string_view label = text.substr(begin.size());
    blocks.push_back({take_until(label, '-'), text});
    start = next;
  }
  return blocks;
}

int no_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*context*/) { return -1; }

Owned<BIO> reader_of(const Block& block) {
  return Owned<BIO>(BIO_new_mem_buf(block.text.data(), static_cast<int>(block.text.size())));
}

bool is_certificate(const Block& block) { return block.label == PEM_STRING_X509; }

bool is_root(const Block& block) { return is_certificate(block) || block.label == PEM_STRING_X509_TRUSTED; }

// Empty if it is damaged. OpenSSL's PEM reader takes several times as long.
std::string content_of(const Block& block) {
  std::string_view rest = block.text;
  take_until(rest, '\n');
  std::string digits;
  while (!rest.empty() && !rest.starts_with('-')) digits += trimmed(take_until(rest, '\n'), " \t\r");
  std::string bytes(digits.size() / 4 * 3, '\0');
  auto* const out = reinterpret_cast<unsigned char*>(bytes.data());
  const int size = EVP_DecodeBlock(out, bytes_of(digits), static_cast<int>(digits.size()));
  const int padding = digits.ends_with("==") ? 2 : static_cast<int>(digits.ends_with('='));
  bytes.resize(std::max(size - padding, 0));
  return bytes;
}

Owned<X509> decode_certificate(const Block& block) {
  return Owned<X509>(PEM_read_bio_X509(reader_of(block).get(), nullptr, no_passphrase, nullptr));
}

template <class Write>
Result<std::string> encode(Write write) {
  const Owned<BIO> memory(BIO_new(BIO_s_mem()));
  if (!memory || write(memory.get()) != 1) return fail("cannot encode PEM: {}", take_error());
  char* text = nullptr;
  const long size = BIO_get_mem_data(memory.get(), &text);
  return std::string(text, size);
}

}  // namespace

Result<Owned<X509>> first_certificate(std::string_view pem) {
  const auto blocks = blocks_in(pem);
  const auto block = std::ranges::find_if(blocks, is_certificate);
  if (block == blocks.end()) return fail("there is no PEM certificate");
  auto certificate = decode_certificate(*block);
  if (!certificate) return fail("the certificate is damaged: {}", take_error());
  return certificate;
}

Result<Owned<EVP_PKEY>> first_unencrypted_key(std::string_view pem) {
  bool saw_encrypted = false;
  for (const Block& block : blocks_in(pem)) {
    if (!block.label.ends_with("PRIVATE KEY")) continue;
    if (block.label == PEM_STRING_PKCS8 || block.text.contains("Proc-Type: 4,ENCRYPTED")) {
      saw_encrypted = true;
      continue;
    }
    Owned<EVP_PKEY> key(PEM_read_bio_PrivateKey(reader_of(block).get(), nullptr, no_passphrase, nullptr));
    if (!key) return fail("the private key is damaged: {}", take_error());
    return key;
  }
  if (saw_encrypted) return fail("the private key is encrypted; decrypt it with `openssl pkey`");
  return fail("there is no PEM private key");
}

std::vector<Owned<X509>> readable_certificates(std::string_view pem) {
  std::vector<Owned<X509>> certificates;
  for (const Block& block : blocks_in(pem)) {
    if (!is_certificate(block)) continue;
    if (auto certificate = decode_certificate(block)) certificates.push_back(std::move(certificate));
  }
  ERR_clear_error();
  return certificates;
}

std::size_t count_certificates(std::string_view pem) { return std::ranges::count_if(blocks_in(pem), is_certificate); }

bool has_root_block(std::string_view pem) { return std::ranges::any_of(blocks_in(pem), is_root); }

Result<> check_first_root(std::string_view pem) {
  const auto blocks = blocks_in(pem);
  const auto block = std::ranges::find_if(blocks, is_root);
  if (block == blocks.end()) return fail("there is no PEM certificate");
  const Owned<X509> root(PEM_read_bio_X509_AUX(reader_of(*block).get(), nullptr, no_passphrase, nullptr));
  return root ? Result<>() : fail("the certificate is damaged: {}", take_error());
}

std::vector<std::string> undecoded_roots(std::string_view pem) {
  std::vector<std::string> roots;
  for (const Block& block : blocks_in(pem)) {
    if (is_root(block)) roots.push_back(content_of(block));
  }
  return roots;
}

Result<std::string> to_pem(const X509* certificate) {
  return encode([&](BIO* out) { return PEM_write_bio_X509(out, certificate); });
}

Result<std::string> to_pem(const EVP_PKEY* key) {
  return encode([&](BIO* out) { return PEM_write_bio_PrivateKey(out, key, nullptr, nullptr, 0, nullptr, nullptr); });
}

}  // namespace srt::certs
