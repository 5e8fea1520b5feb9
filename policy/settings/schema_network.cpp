#include "base/text.hpp"
#include "policy/fields.hpp"
#include "policy/host.hpp"
#include "policy/settings/dead_entries.hpp"
#include "policy/settings/schema.hpp"

namespace srt::schema {
namespace {

using Form = HostPattern::Form;

std::string_view remedy_for_host(std::string_view text) {
  if (text.contains('/') && IpRange::parse(text))
    return "; ranges go in allowedDomains, deniedDomains and the keys for resolved addresses";
  if (text.contains('/') && !IpRange::parse(text.substr(0, text.rfind(':'))))
    return "; of https://example.com/a, write only example.com";
  return text.starts_with('.') ? "; for the names below it, write *.example.com" : "";
}

// An entry that can never match is an error if it restricts. One that grants merely fails to.
enum class Purpose : std::uint8_t { grant, restriction };

constexpr Purpose purpose_of(Form form) { return form >= Form::denied ? Purpose::restriction : Purpose::grant; }

void report_dead_entry(const Field& field, Purpose purpose, std::string_view remedy) {
  if (remedy.empty()) return;
  Report& report = field.report();
  field.add_to(purpose == Purpose::restriction ? report.errors : report.warnings,
               fmt::format("can never match, as {}", remedy));
}

HostPattern parse_host_pattern(const Field& field, std::string_view text, Form form, Purpose purpose,
                               decltype(HostPattern::parse)& parse = HostPattern::parse) {
  auto pattern = parse(text, form);
  if (!pattern) {
    const bool is_bad_range = &parse != &HostPattern::parse && IpRange::parse(text);
    field.error(fmt::format("{}{}", pattern.error().message, is_bad_range ? "" : remedy_for_host(text)));
    return {};
  }
  report_dead_entry(field, purpose, remedy_for_dead_host(*pattern));
  return std::move(*pattern);
}

template <Form Allowed, Purpose Meant = purpose_of(Allowed)>
HostPattern host_pattern(const Field& field) {
  const auto* text = field.as<std::string>("a string");
  return text != nullptr ? parse_host_pattern(field, *text, Allowed, Meant) : HostPattern{};
}

template <Form Allowed>
HostPattern list_entry(const Field& field) {
  const auto* text = field.as<std::string>("a string");
  if (text == nullptr) return {};
  return parse_host_pattern(field, *text, Allowed, purpose_of(Allowed), HostPattern::parse_with_ranges);
}

template <Form Allowed>
RuleTarget target(const Field& field) {
  const auto* text = field.as<std::string>("a string");
  if (text == nullptr) return {};
  const auto host = std::string_view(*text).substr(0, text->find('/'));
  const auto rest = text->substr(host.size());
  if (host.ends_with(':') && rest.starts_with("//")) {
    field.error("must be HOST[:PORT][/PATH], with no scheme");
    return {};
  }
  if (host.find_first_of(".:*") == std::string_view::npos && !equal_ignoring_case(host, "localhost")) {
    field.error("could be the path of a file; give a host of one label with its port, as in db:443");
    return {};
  }
  if (!rest.empty() && IpRange::parse(*text) && purpose_of(Allowed) == Purpose::restriction)
    field.error("would be a path on one address; put a range in deniedDomains, or give that address a port");
  report_dead_entry(field, purpose_of(Allowed), remedy_for_dead_request_path(rest));
  return {parse_host_pattern(field, host, Allowed, purpose_of(Allowed)), rest};
}

template <Form Allowed>
std::vector<RuleTarget> targets(const Field& field) {
  if (field.value().get<json::Array>() != nullptr) return non_empty_list_of(target<Allowed>)(field);
  return {target<Allowed>(field)};
}

void describe_path_and_condition(Members& keys, GrantEntry& grant) {
  keys.close();
  keys.optional("path", grant.targets, targets<Form::host_port>);
  keys.optional("when", grant.when, any_value);
}

void describe_grant(Members& keys, GrantEntry& grant) {
  keys.require("path");
  describe_path_and_condition(keys, grant);
}

void describe_exception(Members& keys, GrantEntry& grant) {
  if (!keys.has("path") && !keys.has("when")) keys.error("path", "is needed, or the rule would spare every request");
  describe_path_and_condition(keys, grant);
}

GrantEntry plain_grant(const Field& field) { return {.targets = targets<Form::host_port>(field)}; }
RuleEntry plain_rule(const Field& field) { return {.targets = targets<Form::denied_glob>(field)}; }

void describe_rule(Members& keys, RuleEntry& rule) {
  keys.close();
  keys.required("path", rule.targets, targets<Form::denied_glob>);
  keys.optional("when", rule.when, any_value);
  keys.optional("unless", rule.unless, list_of(string_or_object(plain_grant, object<GrantEntry>(describe_exception))));
  keys.optional("reason", rule.reason, text);
  keys.optional("yesLasts", rule.yes_lasts, one_of<RuleEntry::YesLasts>("request", "session"));
}

void describe_request_rules(Members& keys, RequestRuleSettings& lists) {
  constexpr auto grants = list_of(string_or_object(plain_grant, object<GrantEntry>(describe_grant)));
  constexpr auto rules = list_of(string_or_object(plain_rule, object<RuleEntry>(describe_rule)));
  keys.optional("allowRead", lists.allow_read, grants);
  keys.optional("allowWrite", lists.allow_write, grants);
  keys.optional("askRead", lists.ask_read, rules);
  keys.optional("askWrite", lists.ask_write, rules);
  keys.optional("denyRead", lists.deny_read, rules);
  keys.optional("denyWrite", lists.deny_write, rules);
}

std::vector<RangesForHost> ranges_by_host(const Field& field) {
  std::vector<RangesForHost> entries;
  const auto* members = field.as<json::Object>(R"(an object, such as {"db.example.com": ["10.1.0.0/16"]})");
  if (members == nullptr) return entries;
  for (const auto& [key, value] : *members) {
    const Field entry(field, key, value);
    entries.push_back({parse_host_pattern(entry, key, Form::host_port, Purpose::grant), list_of(address_range)(entry)});
  }
  return entries;
}

void describe_tls_terminate(Members& keys, TlsTerminateSettings& tls) {
  keys.optional("caCertPath", tls.ca_cert_path, path);
  keys.optional("caKeyPath", tls.ca_key_path, path);
  keys.optional("excludeDomains", tls.exclude_domains, list_of(host));
  keys.optional("extraCaCertPaths", tls.extra_ca_cert_paths, list_of(path));
  keys.optional("preferHttp2", tls.prefer_http2, boolean);
  keys.optional("maxTunnels", tls.max_tunnels, integer<1, 65536>);
  keys.optional("handshakeTimeoutMs", tls.handshake_timeout,
                [](const Field& field) { return std::chrono::milliseconds(integer<100, 600'000>(field)); });
  if (tls.ca_cert_path && !tls.ca_key_path) keys.error("caKeyPath", "is required beside caCertPath");
  if (tls.ca_key_path && !tls.ca_cert_path) keys.error("caCertPath", "is required beside caKeyPath");
}

constexpr std::size_t max_search_domains = 32;

std::string search_domain(const Field& field) {
  const std::string given = text(field);
  const auto name = Host::parse(given);
  if (name && !name->address() && !name->is_localhost_name()) return name->text();
  if (!given.empty()) field.error("must be a domain, such as corp.example.com");
  return {};
}

void describe_origin_certificate(Members& keys, OriginCertificateSettings& certificate) {
  keys.close();
  keys.required("hosts", certificate.hosts, non_empty_list_of(host_with_port));
  keys.required("certPath", certificate.cert_path, path);
  keys.required("keyPath", certificate.key_path, path);
}

void describe_mitm_proxy(Members& keys, MitmProxySettings& mitm) {
  keys.required("socketPath", mitm.socket_path, path);
  keys.required("domains", mitm.domains, non_empty_list_of(host_pattern<Form::host, Purpose::restriction>));
}

// What follows `http:` or `https:`.
bool has_web_authority(std::string_view rest) {
  rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of("/\\")));
  const auto authority = rest.substr(0, rest.find_first_of("/\\?#"));
  const auto parts = Authority::split(authority.substr(authority.rfind('@') + 1));
  if (!parts || parts->host.empty() || parts->host.find_first_of(" <>[]^|") != std::string_view::npos) return false;
  return parts->port.value_or("").empty() || parse_unsigned(*parts->port).value_or(UINT64_MAX) <= UINT16_MAX;
}

bool is_absolute_url(std::string_view url) {
  url = trimmed(url, " \t\r\n");
  if (!url.contains(':')) return false;
  const auto scheme = lowered(take_until(url, ':'));
  const auto in_scheme = [](char c) { return is_alnum(c) || c == '+' || c == '-' || c == '.'; };
  if (scheme.empty() || !is_lower(scheme.front()) || !std::ranges::all_of(scheme, in_scheme)) return false;
  return (scheme != "http" && scheme != "https") || has_web_authority(url);
}

void describe_parent_proxy(Members& keys, ParentProxySettings& parent) {
  constexpr auto url = string_that(is_absolute_url, "must be a URL, such as http://proxy.example.com:3128");
  keys.optional("http", parent.http, url);
  keys.optional("https", parent.https, url);
  keys.optional("noProxy", parent.no_proxy, string);
}

IpRange synthetic_range(const Field& field) {
  const IpRange range = address_range(field);
  const auto* given = field.value().get<std::string>();
  if (given == nullptr || !IpRange::parse(*given)) return range;  // That has drawn an error.
  const auto overlaps = [&](const char* text) {
    const IpRange special = *IpRange::parse(text);
    return range.contains(special.first) || special.contains(range.first);
  };
  if (range.prefix() > 8 * range.first.bytes().size() - 8) {
    field.error("must be a range of at least 256 addresses, such as 198.18.0.0/15");
  } else if (std::ranges::any_of(std::array{"0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/4", "::/8",
                                            "fe80::/10", "ff00::/8"},
                                 overlaps)) {
    field.error("may hold no unspecified, loopback, link-local or multicast address");
  }
  return range;
}

SyntheticRanges synthetic_ranges(const Field& field) {
  const bool is_list = field.value().get<json::Array>() != nullptr;
  const std::vector<IpRange> given =
      is_list ? non_empty_list_of(synthetic_range)(field) : std::vector{synthetic_range(field)};
  if (given.size() > 2 || (given.size() == 2 && given[0].first.is_v4() == given[1].first.is_v4()))
    field.error("may have one range for IPv4 and one for IPv6");
  SyntheticRanges ranges;
  for (const IpRange& range : given) (range.first.is_v4() ? ranges.v4 : ranges.v6) = range;
  return ranges;
}

// One file may serve both programs, and these only grant, so the proxy need not refuse them.
void describe_sandbox_network(Members& keys, NetworkSettings& network, Program program) {
  const auto warn_proxy = [=](const Field& field, bool asks_for_something) {
    if (asks_for_something && program == Program::proxy) field.warn("has an effect only under srt-launch");
  };
  keys.optional("allowLocalPorts", network.allow_local_ports, [&](const Field& field) {
    auto ports = list_of(port)(field);
    warn_proxy(field, !ports.empty() && std::ranges::count(ports, 0) == 0);  // A bad port has drawn an error.
    return ports;
  });
  keys.optional("transparent", network.transparent, [&](const Field& field) {
    const bool is_on = boolean(field);
    warn_proxy(field, is_on);
    return is_on;
  });
}

bool is_mach_service(std::string_view name) { return !name.contains('*') || name.find('*') == name.size() - 1; }

constexpr auto header_name = string_that(is_token, "must be the name of one header, with no colon and no space");

void describe_network_keys_without_effect(Members& keys) {
  keys.ignored("default", one_of("deny"));
  keys.ignored("allowLocalBinding", boolean);
  keys.ignored("allowMachLookup", list_of(string_that(is_mach_service, "may hold * only as its last character")));
  keys.ignored("filterRequest", [](const Field& field) { field.error("is a function, which a file cannot give"); });
  keys.ignored("ruleCallbacks", [](const Field& field) {
    const json::Value& value = field.value();
    if (value.get<json::Object>() == nullptr && value.get<json::Array>() == nullptr) field.wrong_type("an object");
  });
}

}  // namespace

HostPattern host(const Field& field) { return host_pattern<Form::host>(field); }
HostPattern host_with_port(const Field& field) { return host_pattern<Form::host_port>(field); }

IpRange address_range(const Field& field) {
  const auto* text = field.as<std::string>("a string");
  if (text == nullptr) return {};
  const auto range = IpRange::parse(*text);
  if (!range) field.error("must be an IP address without brackets, with an optional /prefix, such as 10.0.0.0/8");
  return range.value_or(IpRange{});
}

void describe_network(Members& keys, NetworkSettings& network, Program program) {
  keys.send_strays(home_of);
  keys.optional("allowedDomains", network.allowed_domains, list_of(list_entry<Form::host_port>));
  keys.optional("deniedDomains", network.denied_domains, list_of(list_entry<Form::denied>));
  keys.optional("deniedDomainReasons", network.denied_domain_reasons,
                map_of<decltype(NetworkSettings::denied_domain_reasons)>(text));
  keys.optional("allowedResolvedAddresses", network.allowed_resolved_addresses, ranges_by_host);
  keys.optional("deniedResolvedAddresses", network.denied_resolved_addresses, list_of(address_range));
  keys.optional("searchDomains", network.search_domains, list_of(search_domain));
  if (network.search_domains.size() > max_search_domains) keys.error("searchDomains", "may have at most 32 entries");
  keys.optional("originCertificates", network.origin_certificates,
                list_of(object<OriginCertificateSettings>(describe_origin_certificate)));
  keys.optional("strictAllowlist", network.strict_allowlist, boolean);
  keys.optional("allowAllUnixSockets", network.allow_all_unix_sockets, boolean);
  keys.optional("allowUnixSockets", network.allow_unix_sockets, list_of(c_string));
  describe_sandbox_network(keys, network, program);
  keys.optional("syntheticRange", network.synthetic_ranges, synthetic_ranges);

  describe_request_rules(keys, network.rules);
  keys.optional("stripResponseHeaders", network.strip_response_headers, list_of(header_name));
  keys.optional("refuseOpaqueTunnels", network.refuse_opaque_tunnels, boolean);
  keys.optional("allowPlaintextHeaderSet", network.allow_plaintext_header_set, boolean);
  keys.optional("requireHostMatch", network.require_host_match, boolean);
  keys.optional("checkServerName", network.check_server_name, boolean);
  keys.optional("ambiguousRequestTarget", network.ambiguous_request_target,
                one_of<NetworkSettings::AmbiguousTarget>("refuse", "asSpelled", "normalize"));

  keys.optional("tlsTerminate", network.tls_terminate, object<TlsTerminateSettings>(describe_tls_terminate));
  keys.optional("mitmProxy", network.mitm_proxy, object<MitmProxySettings>(describe_mitm_proxy));
  keys.optional("parentProxy", network.parent_proxy, object<ParentProxySettings>(describe_parent_proxy));
  keys.optional("httpProxyPort", network.http_proxy_port, port);
  keys.optional("socksProxyPort", network.socks_proxy_port, port);
  if (network.tls_terminate && network.mitm_proxy) keys.error("mitmProxy", "cannot be used with network.tlsTerminate");

  network.given_keys = keys.given_so_far();
  describe_network_keys_without_effect(keys);
}

}  // namespace srt::schema
