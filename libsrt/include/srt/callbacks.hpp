#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common.hpp"

namespace srt {

namespace library {
class ProxyChannel;
}

// The right to answer one question, at any time and from any thread. Only the first answer counts, and to be destroyed
// without one denies.
class SRT_API Reply {
 public:
  Reply(Reply&& other) noexcept;
  Reply& operator=(Reply&& other) noexcept;
  ~Reply();

  void allow();
  void deny(std::string_view reason = {});  // The command is shown the reason.

  // False once it is answered, or nobody waits for the answer any more.
  [[nodiscard]] bool is_open() const;

 private:
  friend library::Access;
  Reply(std::weak_ptr<library::ProxyChannel> proxy, std::uint64_t id);

  std::weak_ptr<library::ProxyChannel> proxy_;
  std::uint64_t id_;
};

// The same for the `when` of a rule. To be destroyed without an answer denies the request, whatever the rule.
class ConditionReply {
 public:
  void answer(bool holds) { holds ? reply_.allow() : reply_.deny(); }
  [[nodiscard]] bool is_open() const { return reply_.is_open(); }

 private:
  friend library::Access;
  explicit ConditionReply(Reply reply) : reply_(std::move(reply)) {}

  Reply reply_;
};

struct HttpRequest {
  std::string method;
  std::string url;
  std::vector<std::pair<std::string, std::string>> headers;
};

// Who wants to go where.
struct HostQuestion {
  std::string command_id;  // Empty if it was given none.
  std::string command;
  std::string host;
  std::uint16_t port = 0;
};

struct RuleQuestion : HostQuestion {
  std::optional<HttpRequest> request;  // Without one, the question is about a whole connection.
  std::string rule;
  std::string reason;     // The rule's, if it has one.
  std::string yes_lasts;  // Likewise. It is for the callback to remember a yes.
};

struct ConditionQuestion : HostQuestion {
  HttpRequest request;
  std::string rule;
  std::string when;  // As JSON.
};

struct RequestQuestion : HostQuestion {
  HttpRequest request;
};

// Each call has a thread to itself, so it may block, and may use the manager. One that throws denies.
struct Callbacks {
  // No list names this host. Unset, it is refused.
  std::function<void(const HostQuestion&, Reply)> ask_host;
  // A request rule asks. Unset, it refuses.
  std::function<void(const RuleQuestion&, Reply)> ask_rule;
  // Does a rule's `when` hold? Unset, a request that meets one is refused.
  std::function<void(const ConditionQuestion&, ConditionReply)> check_condition;
  // Every rule has allowed this request. Unset, it goes.
  std::function<void(const RequestQuestion&, Reply)> filter_request;
  // The proxy has died, and no command has a network.
  std::function<void(const std::string& why)> proxy_failed;
};

}  // namespace srt
