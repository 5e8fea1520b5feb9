#include "policy/host_pattern.hpp"

#include "base/text.hpp"
#include "policy/host.hpp"

namespace srt {
namespace {

using Kind = HostPattern::Kind;
using Form = HostPattern::Form;

Result<HostPattern> parse_ipv6(std::string_view text) {
  const auto address = IpAddress::parse(text.substr(0, text.find('%')));
  if (!address) return fail("is not an IPv6 address");
  return HostPattern{.kind = Kind::exact, .host = address->text()};
}

bool has_inner_dots_only(std::string_view name) {
  return name.contains('.') && !name.starts_with('.') && !name.ends_with('.');
}

Result<HostPattern> parse_name(std::string_view name) {
  const auto host = Host::parse(name);
  const bool is_one_label = !name.contains('.') && host && !host->address();
  if (!has_inner_dots_only(name) && !is_one_label)
    return fail("must be a name with no dot at either end, such as example.com");
  if (!host) return HostPattern{.kind = Kind::nothing, .host = lowered(name)};
  return HostPattern{.kind = Kind::exact, .host = host->text()};
}

Result<HostPattern> parse_wildcard(std::string_view text, Form form) {
  if (text == "*") {
    if (form < Form::denied) return fail("may not be a bare *, which is for deny lists only");
    return HostPattern{.kind = Kind::everything};
  }
  if (const auto domain = text.substr(2); text.starts_with("*.") && !domain.contains('*')) {
    if (has_inner_dots_only(domain) && !domain.contains("..")) {
      const auto host = Host::parse(domain);
      return HostPattern{.kind = host && !host->address() ? Kind::subdomains : Kind::nothing, .host = lowered(domain)};
    }
    if (form != Form::denied_glob) return fail("needs two or more labels after *., as in *.example.com");
  }
  if (form != Form::denied_glob) return fail("may hold * only at the start, as in *.example.com");
  if (!std::ranges::all_of(text, [](char c) { return is_alnum(c) || std::string_view("_.-*").contains(c); })) {
    return fail("may hold only letters, digits, _, . and - beside *");
  }
  return HostPattern{.kind = Kind::glob, .host = lowered(text)};
}

Result<HostPattern> parse_host(std::string_view text, Form form) {
  if (text.contains(':')) return parse_ipv6(text);
  return text.contains('*') ? parse_wildcard(text, form) : parse_name(text);
}

std::optional<std::uint16_t> plain_port(std::string_view text) {
  return text.starts_with('0') ? std::nullopt : parse_port(text);
}

// `10.1.5.3/16` could mean the address or its network.
Result<HostPattern> parse_range(std::string_view text) {
  const auto range = IpRange::parse(text);
  if (!range) return fail("must be a host or an address range, with no scheme and no path");
  if (range->first != IpAddress::parse(text.substr(0, text.find('/')))) {
    return fail("has bits set beyond its prefix; write the first address of the range, or an address alone");
  }
  if (range->first == range->last) return HostPattern{.kind = Kind::exact, .host = range->first.text()};
  return HostPattern{.kind = Kind::range, .host = range->text()};
}

Result<HostPattern> parse_host_and_port(std::string_view text, Form form) {
  const auto parts = Authority::split(text);
  if (!parts) return fail("must be HOST or HOST:PORT, with an IPv6 address in brackets");
  auto pattern = parse_host(parts->host, form);
  if (!pattern || !parts->port) return pattern;
  const auto port = plain_port(*parts->port);
  if (!port) return fail("needs a port from 1 to 65535, with no leading zero");
  pattern->port = *port;
  return pattern;
}

}  // namespace

Result<HostPattern> HostPattern::parse_with_ranges(std::string_view text, Form form) {
  const std::size_t colon = text.rfind(':');
  const std::size_t slash = text.find('/');
  const bool has_range = slash != std::string_view::npos;
  const bool has_ports =
      colon != std::string_view::npos && (has_range ? colon > slash : text.substr(colon).contains('-'));
  if (!has_range && !has_ports) return parse(text, form);

  std::string_view host = has_ports ? text.substr(0, colon) : text;
  if (has_range && host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  auto pattern = has_range ? parse_range(host) : parse(host, form);
  if (!pattern) return pattern;
  pattern->text = text;
  if (!has_ports) return pattern;
  const auto ends = split(text.substr(colon + 1), '-');
  const auto first = plain_port(ends.front());
  const auto last = plain_port(ends.back());
  if (!first || !last || *first > *last || ends.size() > 2 || pattern->port != 0) {
    return fail("needs a port from 1 to 65535, or a range such as 8000-8099, with no leading zero");
  }
  pattern->port = *first;
  pattern->last_port = *last > *first ? *last : 0;
  return pattern;
}

Result<HostPattern> HostPattern::parse(std::string_view text, Form form) {
  if (text.contains('/')) return fail("must be a host, with no scheme and no path");
  if (form == Form::host && text.contains(':') && !parse_ipv6(text)) {
    return fail("takes no port here, and an IPv6 address goes without brackets");
  }
  auto pattern = form == Form::host ? parse_host(text, form) : parse_host_and_port(text, form);
  if (pattern) pattern->text = text;
  return pattern;
}

}  // namespace srt
