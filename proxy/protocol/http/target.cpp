#include "proxy/protocol/http/target.hpp"

#include "base/text.hpp"
#include "policy/host.hpp"

namespace srt::http {

std::optional<Target> parse_authority_form(std::string_view text) {
  const auto authority = Authority::split(text);
  if (!authority || !authority->port) return std::nullopt;
  const auto port = parse_port(*authority->port);
  if (!port) return std::nullopt;
  return Target{.host = authority->host, .port = *port};
}

std::optional<Target> parse_absolute_form(std::string_view text) {
  Target target{.secure = starts_with_ignoring_case(text, "https://")};
  if (!target.secure && !starts_with_ignoring_case(text, "http://")) return std::nullopt;
  text = text.substr(0, text.find('#')).substr(text.find("//") + 2);

  std::string_view host_and_port = text.substr(0, std::min(text.find('/'), text.find('?')));
  text.remove_prefix(host_and_port.size());
  // Browsers end the authority at a backslash and other parsers do not, so the two would name different hosts.
  if (host_and_port.contains('\\')) return std::nullopt;
  target.untidy = host_and_port.contains('@') || host_and_port.ends_with(':');
  host_and_port.remove_prefix(host_and_port.rfind('@') + 1);

  const auto authority = Authority::split(host_and_port);
  if (!authority || authority->host.empty()) return std::nullopt;
  const bool has_port = authority->port && !authority->port->empty();
  const auto port = has_port ? parse_port(*authority->port) : target.default_port();
  if (!port) return std::nullopt;

  target.host = authority->host;
  target.port = *port;
  if (!text.starts_with('/')) target.path = "/";
  target.path += text;
  return target;
}

}  // namespace srt::http
