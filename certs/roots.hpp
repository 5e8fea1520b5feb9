#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "certs/openssl.hpp"

namespace srt::certs {

// The certificates by which origins and parents are verified. Decoding a system's bundle takes tens of milliseconds,
// so they are filed by subject, and only those that a chain names are decoded. Safe to use from any thread.
class Roots {
 public:
  Roots() = default;
  // `hashed_directory`, unless empty, has more of them, which are read one at a time when they are needed.
  Roots(std::vector<std::string> pem_texts, std::string hashed_directory)
      : unfiled_(std::move(pem_texts)), hashed_directory_(std::move(hashed_directory)) {}

  // Does the filing now, which the first verification would do otherwise.
  void prepare();

  // After that: a text that is the same for the same roots.
  [[nodiscard]] const std::string& digest() const { return digest_; }

  // As X509_verify_cert(), with these roots alone. As for curl, one need not be self-signed.
  [[nodiscard]] bool verify(X509_STORE_CTX* chain);

 private:
  struct ByName {
    using is_transparent = void;
    bool operator()(const auto& a, const auto& b) const { return precedes(std::to_address(a), std::to_address(b)); }
    static bool precedes(const X509_NAME* a, const X509_NAME* b);
  };
  using Namesakes = std::map<std::string, Owned<X509>>;  // By their DER; null until decoded.

  [[nodiscard]] std::vector<X509*> candidates_for(X509_STORE_CTX* chain);
  [[nodiscard]] std::vector<X509*> with_subject(const X509_NAME* subject);
  void search_directory(const X509_NAME* subject);
  void file(std::string_view pem);

  std::mutex mutex_;
  std::vector<std::string> unfiled_;
  std::string hashed_directory_;
  std::string digest_;
  std::set<unsigned long> hashes_read_;
  std::map<Owned<X509_NAME>, Namesakes, ByName> filed_;
};

}  // namespace srt::certs
