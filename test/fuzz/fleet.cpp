#include "certs/key_set.hpp"
#include "policy/narrowing.hpp"
#include "policy/settings/load.hpp"
#include "proxy/admin/calls.hpp"
#include "test/fuzz/targets.hpp"

namespace srt::fuzz {
namespace {

const Configuration& with_one_template() {
  static const auto configuration = [] {
    const auto loaded = parse_settings("templates: [{name: t, network: {allowedDomains: [a.test], tlsTerminate: {}}}]",
                                       "s.yaml", Program::proxy);
    Configuration::Warnings warnings;
    return Configuration::build(loaded->settings, {.defaults = Limits::for_descriptors(1024, 1), .has_admin_api = true},
                                nullptr, warnings)
        .value();
  }();
  return *configuration;
}

}  // namespace

// A method and a target on the first line, and then the body.
void admin_request(std::string_view input) {
  std::string_view target = take_until(input, '\n');
  const std::string_view method = take_until(target, ' ');
  const auto call = AdminCall::parse(method, target);
  if (!call || call->kind != AdminCall::Kind::put) return;
  expect(is_name(call->name));
  Configuration::Warnings warnings;
  const auto added = with_one_template().read_added(call->name, input, warnings);
  if (!added) return;

  WorkloadEntry entry(call->name, added->settings.match, std::nullopt);
  entry.document = added->document;
  entry.without_secrets = added->without_secrets;
  expect(with_one_template().read_added(call->name, entry.document, warnings).has_value());
  const json::Value shown = json::parse(describe(entry)).value();
  const json::Value* credentials = shown.find("credentials");
  if (const json::Value* inject = credentials != nullptr ? credentials->find("inject") : nullptr) {
    for (const json::Value& item : *inject->get<json::Array>()) expect(item.find("value") == nullptr);
  }
  WorkloadMatcher matcher;
  matcher.add(entry);
  std::ignore = matcher.find({});
  matcher.remove(entry);
  expect(!matcher.find({}) && !matcher.heeds_login({}));
}

// A token on the first line, and then a key set.
void token(std::string_view input) {
  const auto parsed = Token::parse(take_until(input, '\n'));
  const auto keys = certs::KeySet::parse(input);
  if (!parsed) return;
  expect(!parsed->subject.empty() && !parsed->check_time(parsed->expiry));
  std::ignore = parsed->meets({.issuer = parsed->issuer, .audience = "srt", .claims = {{{"a", "b"}, {"c*"}}}});
  if (keys && keys->verifies(*parsed))
    expect(parsed->algorithm.starts_with("RS") || parsed->algorithm.starts_with("ES"));
  const json::Value* claim = parsed->claims.find("network");
  auto narrowing = claim != nullptr ? narrowing_in(*claim) : NetworkSettings();
  if (!narrowing) return;
  std::vector<std::string> warnings;
  const auto policy = narrowed(std::make_shared<NetworkPolicy>(NetworkSettings()), std::move(*narrowing), warnings);
  expect(!policy.value()->judge("a.test", 443, Sight::requests));
}

}  // namespace srt::fuzz
