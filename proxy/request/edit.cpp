#include "base/utf8.hpp"
#include "decider/header_rules.hpp"
#include "proxy/request/phases.hpp"
#include "proxy/request/signing.hpp"

namespace srt {
namespace {

bool is_unfit_for_header(std::string_view value) {
  while (!value.empty()) {
    const char32_t c = take_code_point(value).value_or(replacement_character);
    if (c > 0xff || decider::is_control(c)) return true;
  }
  return false;
}

// The fields that frame a message stay ours, whatever it says.
OrRefusal<> apply_filters_edits(const control::Answer& answer, Request& request) {
  if (!std::ranges::all_of(answer.remove_headers, is_token) ||
      !std::ranges::all_of(answer.set_headers, is_token, &Field::name) ||
      std::ranges::any_of(answer.set_headers, is_unfit_for_header, &Field::value))
    return refuse(Cause::request_rule, "the request filter gave a malformed header", "filterRequest");
  if (!answer.set_headers.empty() && !request.terminated() && !request.policy().settings().allow_plaintext_header_set)
    return refuse(Cause::request_rule, "the request filter may not set a header on a request in clear text",
                  "allowPlaintextHeaderSet");
  decider::Allow edits;
  std::ranges::remove_copy_if(answer.remove_headers, std::back_inserter(edits.remove_headers),
                              decider::is_framing_header);
  for (const auto& [name, value] : answer.set_headers) {
    if (!decider::is_framing_header(name)) edits.set_headers.push_back({name, {value}});
  }
  return decider::apply(edits, request.destination().host, /*may_add=*/true, request.head.fields);
}

}  // namespace

// The edits come after the removal of hop-by-hop fields, so that a Connection field cannot undo them.
OrRefusal<> edit(Request& request) {
  Fields& fields = request.head.fields;
  if (request.head.find("authorization") != nullptr && needs_credentials(request)) keep_head_if_signed(request);
  request.takes_trailers = request.channel->is_stream() && request.head.find("te") != nullptr;
  http::remove_hop_by_hop(request.head);
  std::erase_if(fields, [](const Field& field) {
    return equal_ignoring_case(field.name, "host") || equal_ignoring_case(field.name, "expect");
  });
  if (const auto& ruling = request.attempt.filter_ruling) {
    if (auto applied = apply_filters_edits(ruling->answer(), request); !applied) return applied;
  }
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
