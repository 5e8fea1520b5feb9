#include "proxy/exchange/request_checks.hpp"

#include <array>

#include "base/error.hpp"
#include "policy/request_target.hpp"
#include "proxy/http/method.hpp"

namespace srt {
namespace {

OrRefusal<http::Target> with_tidy_host(http::Target target, const Dialect& dialect) {
  if (dialect.strict_targets && (target.untidy || target.host.contains('_'))) {
    return refuse(Cause::bad_request, "the host may have no user info, underscore or empty port");
  }
  return target;
}

std::optional<std::string> path_in_tunnel(const http::Head& head, const Dialect& dialect) {
  if (head.target.starts_with('/')) return head.target;
  if (dialect.strict_targets) return std::nullopt;
  if (head.target == "*" && head.method == "OPTIONS") return head.target;
  const auto absolute = http::parse_absolute_form(head.target);
  return absolute ? std::optional(absolute->path) : std::nullopt;
}

// After a switch to one of these, the client could send requests that nobody judges.
bool carries_http(std::string_view protocol) {
  constexpr std::array<std::string_view, 5> names = {"h2", "h2c", "http", "tls", ""};
  const std::string name = lowered(protocol.substr(0, protocol.find('/')));
  return std::ranges::count(names, name) > 0 || name.starts_with("h2c-");
}

OrRefusal<> read_upgrade(Request& request, const NetworkPolicy& policy, const Dialect& dialect) {
  const http::Head& head = request.head;
  if (head.find("upgrade") == nullptr || !head.has_item("connection", "upgrade")) return {};
  if (!dialect.upgrades) {
    if (request.enclosure != nullptr) return refuse(Cause::bad_request, "this proxy does not switch protocols");
    return {};
  }
  if (head.is_1_0) return {};
  head.for_each_item("upgrade", [&](std::string_view protocol) {
    if (!carries_http(protocol)) request.upgrade.append(request.upgrade.empty() ? "" : ", ").append(protocol);
  });
  return request.upgrade.empty() ? OrRefusal<>() : policy.judge_opacity();
}

// The spelling must be the canonical one: that is the only one which every server reads as we do.
bool names(std::string_view authority, const Destination& destination, std::uint16_t default_port) {
  return equal_ignoring_case(authority, destination.authority(default_port)) ||
         equal_ignoring_case(authority, destination.authority());
}

OrRefusal<> check_names(const http::Head& head, const Enclosure* enclosure, const http::Target& target,
                        const Destination& destination) {
  const auto misdirected = [&](std::string_view what) {
    return refuse(Cause::misdirected, fmt::format("{} does not name {}", what, destination.authority()),
                  "requireHostMatch");
  };
  const std::string* host = head.find("host");
  if (head.count("host") > 1 || (host != nullptr && !names(*host, destination, target.default_port()))) {
    return misdirected("the Host field");
  }
  if (enclosure == nullptr) return {};

  const auto& server_name = enclosure->server_name;
  if (server_name && (destination.host.address() || !equal_ignoring_case(*server_name, destination.host.text()))) {
    return misdirected("the TLS server name");
  }
  const auto absolute = http::parse_absolute_form(head.target);
  if (absolute &&
      (absolute->port != destination.port || !equal_ignoring_case(absolute->host, destination.host.text()))) {
    return misdirected("the URL");
  }
  return {};
}

OrRefusal<> check_method(std::string_view method, bool may_trace) {
  // TRACK is what some servers call TRACE.
  if ((method == "TRACE" && !may_trace) || equal_ignoring_case(method, "TRACK")) {
    return refuse(Cause::method_refused, fmt::format("{} is not forwarded", method));
  }
  // We could not know whether the answer has a body, is a tunnel or repeats the request.
  const std::string_view standard = http::mistaken_for(method);
  if (standard == "HEAD" || standard == "CONNECT" || standard == "TRACE") return check_spelling(method);
  return {};
}

}  // namespace

OrRefusal<> check_spelling(std::string_view method) {
  const std::string_view standard = http::mistaken_for(method);
  if (standard.empty()) return {};
  return refuse(Cause::bad_request, fmt::format("only some servers read the method {} as {}", method, standard));
}

OrRefusal<http::Target> read_connect_target(const http::Head& head, const Dialect& dialect) {
  auto target = http::parse_authority_form(head.target);
  if (!target) return refuse(Cause::unparsable, "CONNECT needs HOST:PORT, with a port from 1 to 65535");
  if (head.count("host") > 1) return refuse(Cause::bad_request, "a request needs one Host field");
  return with_tidy_host(std::move(*target), dialect);
}

OrRefusal<http::Target> read_target(const Request& request, const Dialect& dialect) {
  if (request.enclosure == nullptr) {
    auto target = http::parse_absolute_form(request.head.target);
    if (!target) return refuse(Cause::bad_request, "a request to a proxy needs an absolute http:// or https:// URL");
    return with_tidy_host(std::move(*target), dialect);
  }
  if (request.head.method == "CONNECT") return refuse(Cause::bad_request, "CONNECT inside a tunnel");
  auto path = path_in_tunnel(request.head, dialect);
  if (!path) return refuse(Cause::bad_request, "the target of a request in a tunnel must begin with /");
  const Destination& destination = request.enclosure->destination;
  return http::Target{.host = destination.host.text(),
                      .port = destination.port,
                      .secure = request.terminated(),
                      .path = std::move(*path)};
}

OrRefusal<> read_wishes(Request& request, const NetworkPolicy& policy, const Dialect& dialect) {
  const http::Head& head = request.head;
  const std::size_t hosts = head.count("host");
  if ((hosts == 0 && !head.is_1_0) || (hosts > 1 && !policy.settings().require_host_match)) {
    return refuse(Cause::bad_request, "a request needs one Host field");
  }
  bool understood = true;
  head.for_each_item("expect", [&](std::string_view item) {
    understood = understood && equal_ignoring_case(item, "100-continue");
    request.expects_continue = !head.is_1_0 && head.framing != http::Framing::no_body;
  });
  if (!understood) return refuse(Cause::unknown_expectation, "the only expectation that can be met is 100-continue");
  return read_upgrade(request, policy, dialect);
}

OrRefusal<> check_request(const http::Head& head, const Enclosure* enclosure, const http::Target& target,
                          const Destination& destination, const NetworkPolicy& policy, const Dialect& dialect) {
  const std::string& path = target.path;
  if (dialect.strict_targets && (head.target.contains('#') || path.starts_with("//") || path.starts_with("/\\"))) {
    return refuse(Cause::bad_request, "the target may not hold #, or begin with // or /\\");
  }
  if (policy.settings().require_host_match) {
    if (auto named = check_names(head, enclosure, target, destination); !named) return named;
  }
  const bool has_rules = policy.has_rules();
  if (auto method = check_method(head.method, dialect.trace && !has_rules); !method) return method;
  const bool refuses_ambiguity =
      policy.settings().ambiguous_request_target.value_or(NetworkSettings::AmbiguousTarget::refuse) ==
      NetworkSettings::AmbiguousTarget::refuse;
  if (has_rules && refuses_ambiguity && is_ambiguous(path)) {
    return refuse(Cause::ambiguous_target, "the path has a dot segment, a backslash or more than one leading slash",
                  "ambiguousRequestTarget");
  }
  return {};
}

}  // namespace srt
