#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "policy/decision.hpp"
#include "policy/fields.hpp"
#include "policy/question.hpp"
#include "policy/settings/network.hpp"

namespace srt {

// What the proxy can see of a connection.
enum class Sight : std::uint8_t {
  requests,  // Plain HTTP, or a tunnel that is terminated.
  nothing,   // SOCKS, or a tunnel that is not.
};

// A request as the client sent it.
struct RequestView {
  std::string_view method;
  std::string_view target;  // In origin form, or `*`; no fragment.
  const Fields& fields;
  bool sends_more = false;  // A body, whatever the fields say, or a tunnel after an upgrade. Either makes it a write.
};

// Everything else is a write.
[[nodiscard]] bool is_read(const RequestView& request);

// The six rule lists, compiled.
class RequestRules {
 public:
  explicit RequestRules(const RequestRuleSettings& settings);
  ~RequestRules();

  [[nodiscard]] bool empty() const;

  // `readable` is whether TLS to this host would be terminated. Unless it refuses, the result is the entry of an
  // allow list that names the host, if one does. The cause is not_listed if the host has only allow rules.
  [[nodiscard]] OrRefusal<std::optional<std::string_view>> judge_connection(const Destination& destination,
                                                                            bool readable, Sight sight,
                                                                            const Answers& answers = {}) const;

  // For a request on a connection that judge_connection() has just passed.
  [[nodiscard]] OrRefusal<> judge_request(const Destination& destination, const RequestView& request,
                                          const Answers& answers = {}) const;

  // Whether a deny or ask rule names `one` and not `other`.
  [[nodiscard]] bool restricts_only(const Destination& one, const Destination& other) const;

 private:
  struct Index;
  std::unique_ptr<const Index> index_;
};

}  // namespace srt
