#include "proxy/request/signing.hpp"

namespace srt {

std::unexpected<Refusal> unsignable(std::string_view why) {
  return refuse(Cause::signature, fmt::format("cannot sign this AWS request again: {}", why));
}

void keep_head_if_signed(Request& request) {
  const std::string* authorization = request.head.find("authorization");
  if (authorization != nullptr && authorization->starts_with("AWS4-")) {
    request.signed_head = std::make_unique<http::Head>(request.head);
  }
}

bool keeps_signature(const http::Head& head, const Keyring* keyring) {
  const auto claim = sigv4::claim_of(head);
  if (!claim) return false;
  return keyring == nullptr || claim->shape != sigv4::Shape::ordinary ||
         std::ranges::count(keyring->aws_keys, claim->key_id, &Keyring::Aws::id_sentinel) == 0;
}

OrRefusal<std::optional<Signing>> plan_signing(Vault& vault, const Keyring& keyring, const http::Head& head) {
  const auto claim = keyring.aws_keys.empty() ? std::nullopt : sigv4::claim_of(head);
  if (!claim) return std::nullopt;
  const auto aws = std::ranges::find(keyring.aws_keys, claim->key_id, &Keyring::Aws::id_sentinel);
  if (aws == keyring.aws_keys.end()) return std::nullopt;
  if (claim->shape != sigv4::Shape::ordinary) {
    if (vault.passes_through(claim->shape)) return std::nullopt;
    return unsignable(fmt::format("it is {0}; see credentials.sigv4.{0}", name_of(claim->shape)));
  }
  auto signer = sigv4::Signer::from(head);
  if (!signer) return unsignable(signer.error().message);
  return Signing{std::move(*signer), aws->key, aws->secret_sentinel, aws->name};
}

// A signature may cover the fields of the connection, though they are added for good only after every substitution.
Result<> sign_again(Request& request, Signing& signing) {
  http::Head& head = request.head;
  if (request.expects_continue && signing.signer.covers("expect")) head.set("Expect", "100-continue");
  request.add_connection_fields();
  Result<> done = signing.signer.sign(head, signing.key);
  request.remove_connection_fields();
  request.facts.credentials.add(signing.name);
  return done;
}

}  // namespace srt
