#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "policy/decision.hpp"
#include "policy/fields.hpp"
#include "policy/host_pattern.hpp"

// What the proxy and its decider say to each other. srt-decider(7) is the protocol.
namespace srt::decider {

// Who asks, for a decider that wants to know. What is empty is left out.
struct Asker {
  std::string_view workload;
  std::string_view labels;  // A JSON object.
  std::string_view subject;
  std::string client;
  std::string_view scheme;
};

// A request as the client sent it.
struct Request {
  std::string_view method;
  const Destination& destination;
  std::string_view server_name;            // Empty if there was none.
  std::string_view target;                 // In origin form.
  const Fields& fields;                    // Host among them.
  std::optional<std::uint64_t> body_size;  // Empty if it is not known in advance.
  std::optional<Asker> asker;
};

// A request that is within the protocol's limits, and lacks only its id.
struct Question {
  // Refuses with Cause::bad_request.
  [[nodiscard]] static OrRefusal<Question> about(const Request& request);

  std::string members;  // Of the JSON object.
  std::optional<std::uint64_t> body_size;
};

struct Hello {
  std::vector<HostPattern> allowed;
  std::vector<HostPattern> denied;
  bool wants_identity = false;
};

struct Allow {
  struct Credential {
    std::string kind;
    std::string secret;
  };

  std::vector<std::pair<std::string, std::vector<std::string>>> set_headers;  // Values in UTF-8.
  std::vector<std::string> remove_headers;
  std::optional<Credential> credential;
};

struct Deny {
  int status = 0;
  std::string reason;
};

struct NeedBody {
  std::size_t max = 0;
};

// Stands in for a verdict that will not come.
struct Unavailable {
  enum class Why : std::uint8_t { timed_out, no_room_for_body, link_dead };
  Why why;
};

using Verdict = std::variant<Allow, Deny, NeedBody, Unavailable>;

// Edits `fields`, from which the hop-by-hop ones are already gone. Refuses with Cause::unusable_edit, or with
// Cause::plaintext_header_set if it would add a field and not `may_add`.
[[nodiscard]] OrRefusal<> apply(const Allow& allow, const Host& host, bool may_add, Fields& fields);

}  // namespace srt::decider
