#include "policy/host.hpp"

#include "base/text.hpp"

namespace srt {
namespace {

constexpr std::size_t max_host_size = 255;

bool is_host_name(std::string_view text) {
  const auto allowed = [](char c) { return is_alnum(c) || c == '.' || c == '_' || c == '-'; };
  const bool has_empty_label = text.empty() || text.starts_with('.') || text.ends_with('.') || text.contains("..");
  return !has_empty_label && std::ranges::all_of(text, allowed);
}

// URL parsers read such a host as IPv4 or not at all, so it is never a name.
bool ends_in_a_number(std::string_view name) {
  const auto label = name.substr(name.rfind('.') + 1);
  if (starts_with_ignoring_case(label, "0x")) return std::ranges::all_of(label.substr(2), is_hex_digit);
  return std::ranges::all_of(label, is_digit);
}

std::optional<Host> host_of(const std::optional<IpAddress>& address) {
  return address ? std::optional(Host(*address)) : std::nullopt;
}

}  // namespace

std::optional<Host> Host::parse(std::string_view text) {
  if (text.size() > max_host_size) return std::nullopt;
  if (text.contains(':')) return host_of(IpAddress::parse(text));
  if (text.ends_with('.')) text.remove_suffix(1);
  if (!is_host_name(text)) return std::nullopt;
  if (ends_in_a_number(text)) return host_of(IpAddress::parse_any_ipv4(text));
  return Host(lowered(text));
}

std::string Host::url_text() const { return address_ && !address_->is_v4() ? '[' + text_ + ']' : text_; }

std::string Destination::authority(std::uint16_t default_port) const {
  return port == default_port ? host.url_text() : host.url_text() + ':' + std::to_string(port);
}

std::optional<Authority> Authority::split(std::string_view text) {
  Authority parts;
  if (text.starts_with('[')) {
    const auto close = text.find(']');
    if (close == std::string_view::npos) return std::nullopt;
    parts.host = text.substr(1, close - 1);
    if (!parts.host.contains(':')) return std::nullopt;
    text.remove_prefix(close + 1);
  } else {
    parts.host = text.substr(0, text.find(':'));
    text.remove_prefix(parts.host.size());
  }
  if (text.empty()) return parts;
  if (text.rfind(':') != 0) return std::nullopt;
  parts.port = text.substr(1);
  return parts;
}

std::optional<std::uint16_t> parse_port(std::string_view text) {
  const auto port = parse_unsigned(text);
  if (!port || *port < 1 || *port > 65535) return std::nullopt;
  return static_cast<std::uint16_t>(*port);
}

}  // namespace srt
