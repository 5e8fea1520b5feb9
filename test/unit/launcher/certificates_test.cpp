#include "launcher/plan/certificates.hpp"

#include <doctest/doctest.h>

namespace srt::launcher {
namespace {

std::string block(const std::string& label, const std::string& body, const std::string& line_end = "\n") {
  return "-----BEGIN " + label + "-----" + line_end + body + line_end + "-----END " + label + "-----" + line_end;
}

TEST_CASE("a bundle takes certificates and nothing else") {
  const std::string certificate = "MAcwADAAAwEA";  // SEQUENCE { SEQUENCE, SEQUENCE, BIT STRING }
  const std::string key = "MAcCAQAwAAQA";          // SEQUENCE { INTEGER, SEQUENCE, OCTET STRING }
  const std::string good = block("CERTIFICATE", certificate);
  struct Row {
    std::string_view why;
    std::string source;
  };
  for (const Row& row : {
           Row{"a key and comments beside it", "# comment\n" + block("PRIVATE KEY", key) + good + "trailer"},
           Row{"as Windows saves it", "\xef\xbb\xbf" + block("CERTIFICATE", certificate, "\r\n")},
           Row{"a repeat", good + good},
           Row{"a key under the wrong label", block("CERTIFICATE", key) + good},
           Row{"a key within a block", block("CERTIFICATE", block("PRIVATE KEY", key)) + good},
           Row{"a block that was cut short", block("CERTIFICATE", certificate.substr(0, 8)) + good},
           Row{"a block with no end", "-----BEGIN CERTIFICATE-----\nMAcw\n" + good},
       }) {
    INFO(row.why);
    TrustBundle bundle;
    CHECK(bundle.add(row.source) > 0);
    CHECK(bundle.pem() == good);
  }
}

TEST_CASE("a certificate that says what it is trusted for goes on saying so") {
  const std::string source = block("TRUSTED CERTIFICATE", "MAcwADAAAwEAMAA=");
  TrustBundle bundle;
  CHECK(bundle.add(source) == 1);
  CHECK(bundle.pem() == source);
  CHECK(bundle.java_key_store() == TrustBundle().java_key_store());
  CHECK(bundle.browser_policy() == TrustBundle().browser_policy());
}

}  // namespace
}  // namespace srt::launcher
