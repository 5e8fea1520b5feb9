#include "proxy/credentials/sigv4.hpp"

#include <doctest/doctest.h>

using namespace srt;

namespace {

http::Head signed_request(std::string target, std::string_view names = "host;x-amz-date") {
  const auto authorization = fmt::format(
      "AWS4-HMAC-SHA256 Credential=fake/20150830/us-east-1/service/aws4_request, SignedHeaders={}, Signature=0", names);
  return {.method = "GET",
          .target = std::move(target),
          .fields = {
              {"Host", "example.amazonaws.com"}, {"X-Amz-Date", "20150830T123600Z"}, {"Authorization", authorization}}};
}

std::string signature_of(http::Head request) {
  auto signer = sigv4::Signer::from(request);
  if (!signer) return signer.error().message;
  const auto done = signer->sign(request, {"AKIDEXAMPLE", "wJalrXUtnFEMI/K7MDENG+bPxRfiCYEXAMPLEKEY"});
  if (!done) return done.error().message;
  const std::string& authorization = *request.find("authorization");
  return authorization.substr(authorization.rfind('=') + 1);
}

}  // namespace

TEST_CASE("the signature is that of AWS's published example, for each spelling of its path") {
  for (const std::string target : {"/", "/?", "//", "/./", "/example/.."}) {
    INFO(target);
    CHECK(signature_of(signed_request(target)) == "5fa00fa31553b73ebf1942676e86291e8372ff2a2260956d9b8aae1d763fbf31");
  }
}

TEST_CASE("each service has its own form of the target") {
  const auto canonical = [](std::string_view service) {
    return sigv4::canonical_target("/a%20b//./c=%2f+/?b=%7e&a=x+y%2B&c", sigv4::form_of_service(service));
  };
  for (const char* service : {"s3", "s3express", "s3-outposts", "s3-object-lambda"}) {
    CHECK(canonical(service) == "/a%20b//./c%3D%2F%20/\na=x%20y%2B&b=~&c=");
  }
  for (const char* service : {"execute-api", "es", "lambda"}) {
    CHECK(canonical(service) == "/a%2520b/c%3D%252f%2B/\na=x%20y%2B&b=~&c=");
  }
}

TEST_CASE("forms that give the same text are tried once") {
  CHECK(sigv4::forms_of("/plain/path?a=1&b=2").size() == 1);
  CHECK(sigv4::forms_of("/?a=1+2").size() == 3);
}

TEST_CASE("a signed header that is for one hop is left out of the new signature") {
  CHECK(signature_of(signed_request("/", "connection;expect;host;transfer-encoding;x-amz-date")) ==
        signature_of(signed_request("/")));
}

TEST_CASE("a signature that cannot be made again says why") {
  CHECK(signature_of(signed_request("/", "host;x-gone")) == "the signed header x-gone is missing, or is not forwarded");
  CHECK(signature_of(signed_request("/", "")) == "the Authorization header is incomplete");
}

TEST_CASE("each shape of signed request is told by its own marks") {
  const auto shape_of = [](const http::Head& request) {
    const auto claim = sigv4::claim_of(request);
    return claim ? fmt::format("{} {}", name_of(claim->shape), claim->key_id) : "none";
  };
  http::Head request = signed_request("/");
  CHECK(shape_of(request) == "ordinary fake");
  request.set("x-amz-content-sha256", "STREAMING-UNSIGNED-PAYLOAD-TRAILER");
  CHECK(shape_of(request) == "ordinary fake");
  request.set("x-amz-content-sha256", "STREAMING-AWS4-HMAC-SHA256-PAYLOAD-TRAILER");
  CHECK(shape_of(request) == "streaming fake");
  request.set("Authorization", "AWS4-ECDSA-P256-SHA256 Credential=fake/x");
  CHECK(shape_of(request) == "sigv4a fake");
  CHECK(shape_of({.target = "/?X-Amz-Algorithm=AWS4-HMAC-SHA256&X-Amz-Credential=fake%2Fx&X-Amz-Signature=0"}) ==
        "presigned fake");
  CHECK(shape_of({.target = "/?X-Amz-Credential=fake"}) == "none");
}
