#include "proxy/request/phases.hpp"
#include "proxy/request/signing.hpp"

namespace srt {

// The decider's edits come after the removal of hop-by-hop fields, so that a Connection field cannot undo them.
OrRefusal<> edit(Request& request) {
  Fields& fields = request.head.fields;
  if (request.head.find("authorization") != nullptr && needs_credentials(request)) keep_head_if_signed(request);
  request.takes_trailers = request.channel->is_stream() && request.head.find("te") != nullptr;
  http::remove_hop_by_hop(request.head);
  std::erase_if(fields, [](const Field& field) {
    return equal_ignoring_case(field.name, "host") || equal_ignoring_case(field.name, "expect");
  });
  if (const decider::Allow& allow = request.verdict;
      allow.credential || !allow.set_headers.empty() || !allow.remove_headers.empty()) {
    const bool may_add = request.terminated() || request.dialect.edits_plain_requests;
    if (auto applied = decider::apply(allow, request.destination().host, may_add, fields); !applied) return applied;
    if (allow.credential) request.facts.credentials.add("decider:" + allow.credential->kind);
  }
  fields.insert(fields.begin(), {"Host", request.destination().authority(request.target.default_port())});
  request.head.target = request.target.path;
  return {};
}

}  // namespace srt
