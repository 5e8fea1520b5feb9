#include "policy/parent_proxy.hpp"

#include "base/base64.hpp"
#include "base/text.hpp"
#include "policy/percent.hpp"

namespace srt {
namespace {

constexpr std::string_view blanks = " \t\r\n";

struct Url {
  std::string scheme;  // In lower case; empty if there is none.
  std::optional<std::string_view> userinfo;
  std::string_view host_and_port;
  std::string_view rest;

  explicit Url(std::string_view text) {
    text = trimmed(text, blanks);
    if (const auto end = text.find_first_of(":/@"); end != std::string_view::npos && text.substr(end, 3) == "://") {
      scheme = lowered(text.substr(0, end));
      text.remove_prefix(end + 3);
    }
    host_and_port = text.substr(0, text.find_first_of("/\\?#"));
    rest = text.substr(host_and_port.size());
    if (const auto at = host_and_port.rfind('@'); at != std::string_view::npos) {
      userinfo = host_and_port.substr(0, at);
      host_and_port.remove_prefix(at + 1);
    }
  }

  [[nodiscard]] bool is_web() const { return scheme == "http" || scheme == "https"; }
};

std::string basic_authorization(std::string_view userinfo) {
  const auto user = take_until(userinfo, ':');
  if (user.empty() && userinfo.empty()) return {};
  return "Basic " + base64::encode(percent_decoded(user) + ':' + percent_decoded(userinfo));
}

Result<ParentProxy> parent_at(const Url& url) {
  if (!url.is_web()) return fail("must be a URL that starts with http:// or https://");
  // Otherwise the user and the start of the password would be dialled as a host and a port.
  if (url.rest.contains('@')) return fail("has an @ after its host; percent-encode any /, \\, ? or # in a password");
  const auto parts = Authority::split(url.host_and_port);
  auto host = parts ? Host::parse(parts->host) : std::nullopt;
  if (!host) return fail("needs a host name or an IP address, with IPv6 in brackets");

  const bool secure = url.scheme == "https";
  const auto written = parts->port.value_or("");
  const auto port = parse_port(!written.empty() ? written : secure ? "443" : "80");
  if (!port) return fail("needs a port from 1 to 65535");
  return ParentProxy{{std::move(*host), *port}, secure, basic_authorization(url.userinfo.value_or(""))};
}

using Names = std::initializer_list<const char*>;

Result<std::optional<ParentProxy>> named(std::string_view source, Result<ParentProxy> parent) {
  if (!parent) return fail("{}: {}", source, parent.error().message);
  return std::move(*parent);
}

Result<std::optional<ParentProxy>> first_parent(std::string_view key, const std::optional<std::string>& setting,
                                                Names names, const Variables& variables) {
  if (setting) return named(key, ParentProxy::parse(*setting));
  for (const char* name : names) {
    const auto value = variables(name).value_or("");
    if (trimmed(value, blanks).empty()) continue;
    Url url(value);
    if (url.scheme.empty()) url.scheme = "http";
    if (url.is_web()) return named(name, parent_at(url));
  }
  return std::nullopt;
}

std::string no_proxy_list(const ParentProxySettings& settings, const Variables& variables) {
  if (settings.no_proxy) return *settings.no_proxy;
  const auto upper = variables("NO_PROXY").value_or("");
  return upper.empty() ? variables("no_proxy").value_or("") : upper;
}

// What is dialled directly.
struct Bypass {
  std::vector<HostPattern> names{{.kind = HostPattern::Kind::exact, .host = "localhost"},
                                 {.kind = HostPattern::Kind::subdomains, .host = "localhost"}};
  std::vector<IpRange> addresses{*IpRange::parse("127.0.0.0/8"), *IpRange::parse("::1")};

  // The list is shared with other programs, so an entry in some other dialect is not an error. It exempts nothing.
  void add(std::string_view entry) {
    std::string unbracketed(entry);
    if (entry.contains('/')) std::erase_if(unbracketed, [](char c) { return c == '[' || c == ']'; });
    if (const auto range = IpRange::parse(unbracketed)) {
      addresses.push_back(*range);
    } else if (const auto parts = Authority::split(entry)) {
      add_host(parts->host);
    }
  }

  void add_host(std::string_view text) {
    if (text == "*") names.push_back({.kind = HostPattern::Kind::everything});
    if (text.starts_with("*.") || text.starts_with('.')) take_until(text, '.');
    const auto host = Host::parse(text);
    if (!host) return;
    for (const auto kind : {HostPattern::Kind::exact, HostPattern::Kind::subdomains}) {
      names.push_back({.kind = kind, .host = host->text()});
    }
  }
};

}  // namespace

Result<ParentProxy> ParentProxy::parse(std::string_view url) { return parent_at(Url(url)); }

Result<ParentProxy> ParentProxy::parse_bare(std::string_view url) {
  const Url parts(url);
  if (parts.is_web() && (parts.userinfo || (!parts.rest.empty() && parts.rest != "/"))) {
    return fail("must have a host and an optional port, and no user, path, query or fragment");
  }
  return parent_at(parts);
}

Parents::Parents(ParentProxy only) : for_http_(only), for_tunnels_(std::move(only)) {}

Result<Parents> Parents::from(const ParentProxySettings& settings, const Variables& variables) {
  auto http = first_parent("network.parentProxy.http", settings.http, {"HTTP_PROXY", "http_proxy"}, variables);
  if (!http) return failure_of(http);
  auto https = first_parent("network.parentProxy.https", settings.https, {"HTTPS_PROXY", "https_proxy"}, variables);
  if (!https) return failure_of(https);

  Bypass bypass;
  const auto list = no_proxy_list(settings, variables);
  for (const auto entry : split(list, ',')) bypass.add(trimmed(entry, blanks));

  Parents parents;
  parents.for_http_ = *http;
  parents.for_tunnels_ = https->has_value() ? *https : *http;
  parents.direct_names_ = HostSet(std::move(bypass.names));
  parents.direct_addresses_ = IpSet(std::move(bypass.addresses));
  return parents;
}

const ParentProxy* Parents::choose(const Destination& destination, Traffic traffic) const {
  const auto& parent = traffic == Traffic::plain_http ? for_http_ : for_tunnels_;
  if (!parent || direct_names_.match(destination) != nullptr) return nullptr;
  const auto& address = destination.host.address();
  return address && direct_addresses_.contains(*address) ? nullptr : &*parent;
}

}  // namespace srt
