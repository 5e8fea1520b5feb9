#include "policy/decision.hpp"

namespace srt {

std::string_view name_of(Cause cause) {
  switch (cause) {
    case Cause::unparsable:
    case Cause::head_too_large:
    case Cause::bad_request:
    case Cause::unknown_expectation: return "bad_request";
    case Cause::client_left: return "client_left";
    case Cause::bad_entry: return "listener";
    case Cause::no_workload: return "no_workload";
    case Cause::login_required: return "login";
    case Cause::connection_limit: return "connection_limit";
    case Cause::rate_limit: return "rate_limit";
    case Cause::buffer_limit: return "buffer_limit";
    case Cause::malformed_host: return "malformed_host";
    case Cause::deny_list: return "deny_list";
    case Cause::connection_rule:
    case Cause::request_rule: return "rule";
    case Cause::request_not_listed:
    case Cause::not_listed: return "not_listed";
    case Cause::address_check: return "address_check";
    case Cause::server_name: return "server_name";
    case Cause::opaque_tunnel: return "opaque_tunnel";
    case Cause::too_many_tunnels: return "too_many_tunnels";
    case Cause::ambiguous_target: return "ambiguous_target";
    case Cause::method_refused: return "method_refused";
    case Cause::misdirected: return "misdirected";
    case Cause::tunnel_required: return "tunnel_required";
    case Cause::credential:
    case Cause::signature: return "credential";
    case Cause::decider: return "decider";
    case Cause::decider_unavailable: return "decider_unavailable";
    case Cause::bodyless_method_body:
    case Cause::unusable_edit:
    case Cause::plaintext_header_set: return "unusable_verdict";
    case Cause::lookup_failed: return "lookup";
    case Cause::dial_failed: return "dial";
    case Cause::tls_failed: return "tls";
    case Cause::parent_unlisted:
    case Cause::parent_refused:
    case Cause::parent_unavailable: return "parent";
    case Cause::bad_response: return "response";
  }
  return "unknown";
}

}  // namespace srt
