// What a request must be, and what the rules say of it.
#include <array>

#include "base/error.hpp"
#include "policy/request_target.hpp"
#include "proxy/protocol/http/message.hpp"
#include "proxy/request/phases.hpp"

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

OrRefusal<> read_upgrade(Request& request) {
  const http::Head& head = request.head;
  if (head.find("upgrade") == nullptr || !head.has_item("connection", "upgrade")) return {};
  if (!request.dialect.upgrades) {
    if (request.tunnel != nullptr) return refuse(Cause::bad_request, "this proxy does not switch protocols");
    return {};
  }
  if (head.is_1_0) return {};
  head.for_each_item("upgrade", [&](std::string_view protocol) {
    if (!carries_http(protocol)) request.upgrade.append(request.upgrade.empty() ? "" : ", ").append(protocol);
  });
  return request.upgrade.empty() ? OrRefusal<>() : request.policy().judge_opacity();
}

// The spelling must be the canonical one: that is the only one which every server reads as we do.
bool names(std::string_view authority, const Destination& destination, std::uint16_t default_port) {
  return equal_ignoring_case(authority, destination.authority(default_port)) ||
         equal_ignoring_case(authority, destination.authority());
}

OrRefusal<> check_names(const Request& request) {
  const http::Head& head = request.head;
  const Destination& destination = request.destination();
  const auto misdirected = [&](std::string_view what) {
    return refuse(Cause::misdirected, fmt::format("{} does not name {}", what, destination.authority()),
                  "requireHostMatch");
  };
  const std::string* host = head.find("host");
  if (head.count("host") > 1 || (host != nullptr && !names(*host, destination, request.target.default_port()))) {
    return misdirected("the Host field");
  }
  if (request.tunnel == nullptr) return {};
  const auto& server_name = request.tunnel->server_name;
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
  if (standard == "HEAD" || standard == "CONNECT" || standard == "TRACE") return http::check_spelling(method);
  return {};
}

OrRefusal<> check_hosts_and_expectations(Request& request) {
  const http::Head& head = request.head;
  const std::size_t hosts = head.count("host");
  if ((hosts == 0 && !head.is_1_0) || (hosts > 1 && !request.policy().settings().require_host_match)) {
    return refuse(Cause::bad_request, "a request needs one Host field");
  }
  bool understood = true;
  head.for_each_item("expect", [&](std::string_view item) {
    understood = understood && equal_ignoring_case(item, "100-continue");
    request.expects_continue = !head.is_1_0 && head.framing != http::Framing::no_body;
  });
  return understood ? OrRefusal<>()
                    : refuse(Cause::unknown_expectation, "the only expectation that can be met is 100-continue");
}

OrRefusal<http::Target> target_of(const Request& request) {
  if (request.tunnel == nullptr) {
    auto target = http::parse_absolute_form(request.head.target);
    if (!target) return refuse(Cause::bad_request, "a request to a proxy needs an absolute http:// or https:// URL");
    return with_tidy_host(std::move(*target), request.dialect);
  }
  if (request.head.method == "CONNECT") return refuse(Cause::bad_request, "CONNECT inside a tunnel");
  auto path = path_in_tunnel(request.head, request.dialect);
  if (!path) return refuse(Cause::bad_request, "the target of a request in a tunnel must begin with /");
  const Destination& destination = request.tunnel->attempt.destination();
  return http::Target{.host = destination.host.text(),
                      .port = destination.port,
                      .secure = request.terminated(),
                      .path = std::move(*path)};
}

bool treats_ambiguity(const Request& request, NetworkSettings::AmbiguousTarget how) {
  const NetworkPolicy& policy = request.policy();
  return request.is_judged_by_path() &&
         policy.settings().ambiguous_request_target.value_or(NetworkSettings::AmbiguousTarget::refuse) == how &&
         is_ambiguous(request.target.path);
}

}  // namespace

OrRefusal<http::Target> read_connect_target(const http::Head& head, const Dialect& dialect) {
  auto target = http::parse_authority_form(head.target);
  if (!target) return refuse(Cause::unparsable, "CONNECT needs HOST:PORT, with a port from 1 to 65535");
  if (head.count("host") > 1) return refuse(Cause::bad_request, "a request needs one Host field");
  return with_tidy_host(std::move(*target), dialect);
}

OrRefusal<> read_target(Request& request, const Gate& gate) {
  request.is_filtered = gate.filters_requests();
  auto target = target_of(request);
  if (!target) return failure_of(target);
  request.target = std::move(*target);
  std::string& path = request.target.path;
  if (request.is_judged_by_path()) path.resize(std::min(path.size(), path.find('#')));
  request.facts.target = &path;
  request.facts.is_target_read = true;
  request.facts.secure = request.target.secure;
  request.attempt.record.aim(request.target.host, request.target.port);
  return {};
}

OrRefusal<> check(Request& request) {
  const std::string& path = request.target.path;
  if (request.has_own_parent() && !request.terminated()) {
    return refuse(Cause::tunnel_required, "behind a parent proxy, requests must come through CONNECT");
  }
  if (auto checked = check_hosts_and_expectations(request); !checked) return checked;
  if (auto read = read_upgrade(request); !read) return read;
  if (request.dialect.strict_targets &&
      (request.head.target.contains('#') || path.starts_with("//") || path.starts_with("/\\"))) {
    return refuse(Cause::bad_request, "the target may not hold #, or begin with // or /\\");
  }
  if (auto named = request.policy().settings().require_host_match ? check_names(request) : OrRefusal<>(); !named)
    return named;
  if (auto method = check_method(request.head.method, request.dialect.trace && !request.is_judged_by_path()); !method)
    return method;
  if (!treats_ambiguity(request, NetworkSettings::AmbiguousTarget::refuse)) return {};
  return refuse(Cause::ambiguous_target, "the path has a dot segment, a backslash or more than one leading slash",
                "ambiguousRequestTarget");
}

OrRefusal<> apply_rules(Request& request) {
  const http::Head& head = request.head;
  const RequestView view{head.method, request.target.path, head.fields,
                         head.framing == http::Framing::chunked || !request.upgrade.empty()};
  if (const Client& client = request.attempt.client(); client.traffic || client.sandbox != nullptr)
    request.facts.access = is_read(view) ? "read" : "write";
  if (auto judged = request.policy().judge_request(*request.attempt.admission, view, request.attempt.answers); !judged)
    return judged;
  if (treats_ambiguity(request, NetworkSettings::AmbiguousTarget::normalize))
    request.target.path = normalised(request.target.path);
  return {};
}

}  // namespace srt
