
#include "base/base64.hpp"
#include "policy/credentials/spellings.hpp"
#include "proxy/io/timer.hpp"
#include "proxy/request/phases.hpp"
#include "proxy/request/response_filter.hpp"
#include "proxy/request/signing.hpp"

namespace srt {
namespace {

using NoInput = http::Channel::NoInput;

constexpr std::size_t max_body_to_measure = 1 * mib;
constexpr std::size_t max_body_to_sign = 64 * mib;
constexpr std::size_t max_fields_size = 4 * mib;
constexpr std::size_t max_login_size = 32 * kib;

std::unexpected<Refusal> too_large() {
  return refuse(Cause::credential, "the message is too large with its credentials");
}

// git and `curl -u` send a token as part of a base64 login. An origin that repeats the login repeats it encoded.
OrRefusal<> substitute_in_login(Field& field, const Keyring& keyring, CredentialNames& used,
                                std::vector<Dictionary::Entry>& logins) {
  constexpr std::string_view scheme = "Basic ";
  if (!equal_ignoring_case(field.name, "authorization") || !starts_with_ignoring_case(field.value, scheme)) return {};
  const std::string sent(trimmed(std::string_view(field.value).substr(scheme.size())));
  const auto login = base64::decode(sent);
  if (!login) return {};
  BodyFilter to_real;
  to_real.add(keyring.to_real_in_logins, &used);
  to_real.add(keyring.to_real_in_headers, &used);
  const auto real = to_real.pass(*login, /*last=*/true);
  if (!real || (*real != *login && real->size() > max_login_size)) return too_large();
  if (*real == *login) return {};
  logins.push_back({base64::encode(*real), sent});
  field.value = std::string(scheme) + logins.back().from;
  return {};
}

OrRefusal<> substitute_in_fields(const Keyring& keyring, Request& request) {
  BodyFilter to_real;
  to_real.add(keyring.to_real_in_headers, &request.facts.credentials);
  std::vector<Dictionary::Entry> logins;
  std::size_t size = 0;
  for (Field& field : std::span(request.head.fields).subspan(1)) {
    const auto value = to_real.pass(field.value, /*last=*/true);
    if (!value) return too_large();
    if (*value != field.value) {
      field.value = *value;
    } else if (auto done = substitute_in_login(field, keyring, request.facts.credentials, logins); !done) {
      return done;
    }
    size += field.value.size();
    if (size > max_fields_size) return too_large();
  }
  if (!logins.empty() && keyring.to_sentinel)
    request.download_filter.add(std::make_shared<Dictionary>(std::move(logins)));
  return {};
}

// How long an upload may stand still.
struct Patience {
  Loop& loop;
  Duration stall;
};

// Reads all of the body through the filter, after which its length is known.
Task<OrRefusal<>> gather_body(Patience patience, Request& request, Cause if_too_large) {
  http::Channel& client = *request.channel;
  const std::string read_before = std::exchange(request.body_read_early, {});
  std::string& body = request.body_read_early;
  request.loan.give_back();  // What was read before is charged again as it is filtered.
  Timer stalled(patience.loop, patience.stall);
  request.invite_body();

  for (std::expected<std::string_view, NoInput> piece = read_before; true; piece = client.read_body()) {
    if (!piece && (piece.error() != NoInput::blocked || stalled.expired())) {
      co_return refuse(Cause::unparsable, "the body is malformed or incomplete");
    }
    if (!piece) {
      co_await any_of(client.changed(), stalled);
      continue;
    }
    const auto filtered = request.upload_filter.pass(*piece, client.message_complete());
    if (!filtered) co_return too_large();
    if (body.size() + filtered->size() > max_body_to_sign) co_return refuse(if_too_large, "the body is over 64 MiB");
    if (auto room = request.reserve(filtered->size()); !room) co_return room;
    body += *filtered;
    if (client.message_complete()) break;
    stalled.start(patience.stall);
  }
  request.upload_filter.clear();
  request.head.framing = http::Framing::length;
  request.head.content_length = body.size();
  co_return OrRefusal<>();
}

Task<OrRefusal<>> gather_body_to_sign(Patience patience, Request& request, sigv4::Signer& signer) {
  if (request.head.content_length > max_body_to_sign) co_return unsignable("the body is over 64 MiB");
  OrRefusal<> gathered = co_await gather_body(patience, request, Cause::signature);
  if (gathered) signer.take_body(request.body_read_early);
  co_return gathered;
}

Task<OrRefusal<>> prepare_body(Patience patience, const Keyring& keyring, Request& request, sigv4::Signer* signer) {
  http::Head& head = request.head;
  if (head.framing == http::Framing::no_body || (signer != nullptr && signer->has_chunked_payload()))
    co_return OrRefusal<>();
  if (head.find("content-encoding") == nullptr)
    request.upload_filter.add(keyring.to_real_in_body, &request.facts.credentials);
  if (request.channel->is_stream() && head.is_grpc()) {
    if (!request.upload_filter.has_equal_lengths()) request.upload_filter.clear();  // Its messages state their lengths.
    request.upload_filter.follow_grpc_messages();
  }

  const bool length_changes = head.content_length && !request.upload_filter.has_equal_lengths();
  const bool signed_body_changes = signer != nullptr && !request.upload_filter.empty();
  if (signed_body_changes && (signer->covers_body() || (length_changes && signer->covers("content-length")))) {
    co_return co_await gather_body_to_sign(patience, request, *signer);
  }
  if (length_changes && head.content_length <= max_body_to_measure) {
    co_return co_await gather_body(patience, request, Cause::credential);
  }
  if (length_changes) head.make_chunked();
  co_return OrRefusal<>();
}

Task<OrRefusal<>> apply_keyring(Patience patience, Vault& vault, const Keyring& keyring, Request& request) {
  http::Head& head = request.head;
  if (head.method == "TRACE" && (keyring.to_real_in_headers || !keyring.injected.empty())) {
    co_return refuse(Cause::method_refused, "TRACE would bring a credential back");
  }
  auto signing = plan_signing(vault, keyring, head);
  if (!signing) co_return failure_of(signing);
  if (auto done = substitute_in_fields(keyring, request); !done) co_return done;
  for (const Field& field : keyring.injected) head.set(field.name, field.value);
  for (const std::string& name : keyring.injected_names) request.facts.credentials.add(name);
  request.download_filter.add_with_escapes(keyring.to_sentinel);

  sigv4::Signer* signer = *signing ? &(*signing)->signer : nullptr;
  OrRefusal<> prepared;
  if (signer != nullptr && signer->needs_body()) prepared = co_await gather_body_to_sign(patience, request, *signer);
  if (!prepared) co_return prepared;
  if (signer != nullptr && request.signed_head) signer->learn_form(*request.signed_head, (*signing)->secret_sentinel);
  prepared = co_await prepare_body(patience, keyring, request, signer);
  if (!prepared) co_return prepared;
  if (signer != nullptr) {
    if (auto done = sign_again(request, **signing); !done) co_return unsignable(done.error().message);
  }
  if (std::ranges::any_of(head.fields, has_control, &Field::value)) {
    co_return refuse(Cause::credential,
                     "a credential has a line break or a control character, so it cannot go in a header");
  }
  co_return OrRefusal<>();
}

std::shared_ptr<const Dictionary> stars_for_credential(const decider::Allow& allow) {
  std::vector<Dictionary::Entry> entries;
  if (allow.credential) add_spellings(entries, allow.credential->secret);
  return entries.empty() ? nullptr : std::make_shared<const Dictionary>(std::move(entries));
}

std::size_t longest_secret_in(const Keyring* keyring) {
  return keyring != nullptr && keyring->to_sentinel ? keyring->to_sentinel->longest() : 0;
}

OrRefusal<std::shared_ptr<const Keyring>> keyring_in(Vault* vault, const Request& request) {
  using enum Vault::Passage;
  if (vault == nullptr) return nullptr;
  const auto passage = request.terminated() ? terminated : request.target.secure ? plain_to_tls : plain;
  return vault->keyring_for(request.destination(), request.attempt.admission->unlisted ? hide_only : passage);
}

}  // namespace

OrRefusal<> add_origin_certificate(Request& request) {
  const OriginCertificates::Entry* certificate = request.target.secure ? request.attempt.origin_certificate() : nullptr;
  if (certificate == nullptr) return {};
  // Its connections have the certificate or not, whatever the request.
  if (request.attempt.admission->unlisted)
    return refuse(Cause::credential, "what is only reported cannot use the proxy's certificate", "originCertificates");
  request.facts.credentials.add(certificate->name);
  return {};
}

// A launcher chooses what its filters look for, so they must never see an operator's secret: that goes into the request
// last, and comes out of the response first.
Task<OrRefusal<>> add_credentials(Request& request, Loop& loop, Duration stall) {
  const auto [operators_vault, commands_vault] = request.attempt.vaults();
  OrRefusal<> done;
  if (operators_vault != nullptr) done = co_await operators_vault->refresh_for(request.destination(), loop);
  if (!done) co_return done;
  auto operators = keyring_in(operators_vault, request);
  if (!operators) co_return failure_of(operators);
  auto commands = keyring_in(commands_vault, request);
  if (!commands) co_return failure_of(commands);
  const auto deciders = stars_for_credential(request.verdict);
  const std::size_t longest = std::max(
      {longest_secret_in(operators->get()), longest_secret_in(commands->get()), deciders ? deciders->longest() : 0});
  // This comes before anything is signed.
  if (longest > 0) ask_for_readable_response(request, longest, keeps_signature(request.head, commands->get()));

  const Patience patience{loop, stall};
  if (*commands) done = co_await apply_keyring(patience, *commands_vault, **commands, request);
  BodyFilter hides_commands = std::exchange(request.download_filter, {});
  if (done && *operators) done = co_await apply_keyring(patience, *operators_vault, **operators, request);
  request.download_filter.add_with_escapes(deciders);
  request.download_filter.append(std::move(hides_commands));
  co_return done;
}

}  // namespace srt
