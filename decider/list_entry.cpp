#include "base/text.hpp"
#include "decider/parse.hpp"
#include "policy/host.hpp"

namespace srt::decider {
namespace {

using Kind = HostPattern::Kind;

bool is_label(std::string_view label) {
  return !label.empty() && label.size() <= 63 && !label.starts_with('-') && !label.ends_with('-') &&
         std::ranges::all_of(label, [](char c) { return is_lower(c) || is_digit(c) || c == '-'; });
}

bool is_dns_name(std::string_view text) {
  if (text.size() > 253) return false;
  const auto labels = split(text, '.');
  return std::ranges::all_of(labels, is_label) && is_lower(labels.back().front());
}

Result<HostPattern> parse_host(std::string_view host) {
  if (const auto address = IpAddress::parse(host)) return HostPattern{.kind = Kind::exact, .host = address->text()};
  if (is_dns_name(host)) return HostPattern{.kind = Kind::exact, .host = std::string(host)};
  if (!host.starts_with('*')) return fail("is neither an IP address nor a DNS name in lower case");
  if (const auto domain = host.substr(host.find('.') + 1); host.starts_with("*.") && domain.contains('.')) {
    if (is_dns_name(domain)) return HostPattern{.kind = Kind::subdomains, .host = std::string(domain)};
  }
  return fail("needs a name of two or more lower-case labels after *., as in *.example.com");
}

}  // namespace

Result<HostPattern> parse_list_entry(std::string_view text) {
  if (!std::ranges::all_of(text, is_visible)) return fail("may hold only visible ASCII");
  const auto parts = IpAddress::parse(text) ? Authority{.host = text} : Authority::split(text);
  if (!parts) return fail("must be HOST or HOST:PORT, with an IPv6 address in brackets");
  auto pattern = parse_host(parts->host);
  if (!pattern) return pattern;
  pattern->text = text;
  if (!parts->port) return pattern;
  const auto port = parse_port(*parts->port);
  if (!port || parts->port->starts_with('0')) return fail("needs a port from 1 to 65535, with no leading zero");
  pattern->port = *port;
  return pattern;
}

}  // namespace srt::decider
