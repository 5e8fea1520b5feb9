#pragma once

#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace srt::launcher {

// Certificates for the command to trust, in the order added and without repeats. They are written afresh from their
// bytes, so nothing else that a source holds can come along.
class TrustBundle {
 public:
  // Takes the CERTIFICATE and TRUSTED CERTIFICATE blocks that hold something shaped like one, and returns how many
  // those were.
  std::size_t add(std::string_view pem);
  void add(const TrustBundle& other);

  [[nodiscard]] std::string pem() const;

  // A JKS file, which every JVM since 8 reads whatever its default type. It opens with no password, or "changeit".
  [[nodiscard]] std::string java_key_store() const;

  // The policy by which Chromium trusts them.
  [[nodiscard]] std::string browser_policy() const;

 private:
  struct Certificate {
    std::string der;
    std::string base64;
    bool has_uses;  // It is followed by what it is trusted or distrusted for, which only OpenSSL reads.
  };

  [[nodiscard]] bool add_block(std::string_view body, bool has_uses);

  std::vector<Certificate> certificates_;
  std::unordered_set<std::string> known_;  // In base64, so that a repeat need not be decoded.
};

}  // namespace srt::launcher
