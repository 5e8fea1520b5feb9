#include "base/remedy.hpp"
#include "certs/key_set.hpp"
#include "certs/pem.hpp"
#include "ctl/commands.hpp"
#include "policy/narrowing.hpp"

namespace srt::ctl {
namespace {

constexpr std::uint64_t max_lifetime = 366ULL * 24 * 3600;

Result<certs::Owned<EVP_PKEY>> signing_key(const CommandLine& line) {
  const std::string* path = line.option("key");
  if (path == nullptr) return fail("--key FILE is needed");
  auto pem = read_named_file(*path, 1 * mib);
  auto key = pem ? certs::first_unencrypted_key(*pem) : failure_of(pem);
  if (!key) return fail("--key: {}: {}", *path, key.error().message);
  return key;
}

Result<json::Value> claims_in(const CommandLine& line) {
  auto document = json::parse(line.option("claims") != nullptr ? *line.option("claims") : "{}");
  if (!document || document->get<json::Object>() == nullptr) return fail("--claims needs a JSON object");
  json::Object& claims = *document->get<json::Object>();
  for (const auto& [flag, claim] :
       {std::pair("issuer", "iss"), std::pair("audience", "aud"), std::pair("subject", "sub")}) {
    if (line.option(flag) == nullptr) return fail("--{} is needed", flag);
    claims.push_back({claim, *line.option(flag)});
  }
  const std::uint64_t lifetime =
      parse_unsigned(line.option("ttl") != nullptr ? *line.option("ttl") : "3600").value_or(0);
  if (lifetime == 0 || lifetime > max_lifetime)
    return fail("--ttl needs a number of seconds from 1 to {}", max_lifetime);
  claims.push_back({"exp", std::time(nullptr) + lifetime});
  json::Array allowed;
  for (auto [at, end] = line.options.equal_range("allow-domain"); at != end; ++at) allowed.emplace_back(at->second);
  if (!allowed.empty()) claims.push_back({"network", json::Object{{"allowedDomains", std::move(allowed)}}});
  if (!json::parse(json::to_text(*document))) return fail("--claims has a claim that another option sets");
  return std::move(*document);
}

// A token that the proxy would refuse is not worth having.
Result<> check_minted(std::string_view text) {
  auto token = Token::parse(text);
  if (!token) return failure_of(token);
  const json::Value* network = token->claims.find("network");
  auto narrowing = network != nullptr ? narrowing_in(*network) : NetworkSettings();
  return narrowing ? Result<>() : failure_of(narrowing);
}

Result<int> run_token(const CommandLine& line) {
  auto claims = claims_in(line);
  if (!claims) return failure_of(claims);
  auto key = signing_key(line);
  auto token = key ? certs::sign_token(*claims, key->get()) : failure_of(key);
  auto checked = token ? check_minted(*token) : failure_of(token);
  return checked ? print_and_exit(*token + '\n', 0) : failure_of(checked);
}

Result<int> run_jwks(const CommandLine& line) {
  auto key = signing_key(line);
  auto set = key ? certs::public_key_set_of(key->get()) : failure_of(key);
  return set ? print_and_exit(json::to_indented_text(*set) + '\n', 0) : failure_of(set);
}

}  // namespace

std::vector<Command> token_commands() {
  const Flag key = Flag{"key", "FILE", "the private key in PEM, RSA or EC"};
  return {{.name = "token",
           .synopsis = "--key FILE --issuer TEXT --audience TEXT --subject TEXT [OPTION]...",
           .about = "Prints a signed token, for a client to give as its proxy password.\n",
           .flags = {key, Flag{"issuer", "TEXT", "as in match.token"}, Flag{"audience", "TEXT", "as in match.token"},
                     Flag{"subject", "TEXT", "who the client is"},
                     Flag{"ttl", "SECONDS", "how long it is valid (default: 3600)"},
                     Flag{"allow-domain", "HOST", "narrow the allow list to this (repeatable)"},
                     Flag{"claims", "JSON", "an object of further claims"}},
           .repeatable = {"allow-domain"},
           .run = run_token},
          {.name = "jwks",
           .synopsis = "--key FILE",
           .about = "Prints the public half of a key, as the file for match.token.\n",
           .flags = {key},
           .run = run_jwks}};
}

}  // namespace srt::ctl
