#pragma once

#include <string>
#include <vector>

#include "base/error.hpp"
#include "certs/openssl.hpp"

namespace srt::certs {

// The roots by which origins and parents are verified: the system's, and those in the files that the operator names.
class Roots {
 public:
  // Reads the files that NODE_EXTRA_CA_CERTS and SSL_CERT_FILE name, and `required_files`, each of which must hold a
  // certificate. Later changes to them do not count.
  [[nodiscard]] static Result<Roots> read(const std::vector<std::string>& required_files,
                                          std::vector<std::string>& warnings);

  // Decoding certificates is slow, so it waits until this is called.
  [[nodiscard]] Owned<X509_STORE> make_store() const;

 private:
  std::string pem_;
  bool uses_hashed_directory_ = false;
};

}  // namespace srt::certs
