#pragma once

#include <chrono>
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

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

// Names match whatever their case, and with `-`, `_` and `.` as one. Those that frame a message are left alone.
struct HeaderEdits {
  std::vector<std::string> remove;
  HttpHeaders set;  // In UTF-8, up to U+00FF. They replace all of that name.
};

struct HttpResponse {
  int status = 0;
  HttpHeaders headers;
};

// The right to answer one question, at any time and from any thread. Only the first answer counts, and to be destroyed
// without one denies.
class SRT_API Reply {
 public:
  Reply(Reply&& other) noexcept;
  Reply& operator=(Reply&& other) noexcept;
  ~Reply();

  void allow();
  void deny(std::string_view reason = {});  // The command is shown the reason.
  void fail(std::string_view reason = {});  // As if it were destroyed.

  // These three are for a request filter. The last waits for the response's head, if one comes.
  void deny(std::string_view reason, int status);
  void allow(const HeaderEdits& edits);
  [[nodiscard]] std::optional<HttpResponse> allow_and_await_response(const HeaderEdits& edits = {});

  // Waits for the next piece of the request's body, which is empty at the end. Nothing once the reply is not open.
  [[nodiscard]] std::optional<std::string> read_body();

  // False once it is answered, or nobody waits for the answer any more.
  [[nodiscard]] bool is_open() const;
  [[nodiscard]] bool wait_for(std::chrono::milliseconds patience) const;  // For that. False if it is still open.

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
  void fail(std::string_view reason = {}) { reply_.fail(reason); }
  [[nodiscard]] std::optional<std::string> read_body() { return reply_.read_body(); }
  [[nodiscard]] bool is_open() const { return reply_.is_open(); }
  [[nodiscard]] bool wait_for(std::chrono::milliseconds patience) const { return reply_.wait_for(patience); }

 private:
  friend library::Access;
  explicit ConditionReply(Reply reply) : reply_(std::move(reply)) {}

  Reply reply_;
};

struct HttpRequest {
  std::string method;
  std::string url;
  HttpHeaders headers;
};

// Who wants to go where.
struct HostQuestion {
  std::string command_id;  // Empty if it was given none.
  std::string command;
  std::string host;
  std::uint16_t port = 0;
};

struct RuleQuestion : HostQuestion {
  // What a yes lets through: one request that a rule asks about, or that no allow rule of its host covers; all that
  // goes to the address; or a tunnel that cannot be read.
  enum class About { request, unlisted, address, tunnel };

  std::optional<HttpRequest> request;  // Without one, the question is about a whole connection.
  std::string rule;
  std::string reason;     // The rule's, if it has one.
  std::string yes_lasts;  // Likewise. It is for the callback to remember a yes.
  About about = About::request;
  bool is_write = false;  // As the rules judged the request, whatever its method.
};

struct ConditionQuestion : HostQuestion {
  HttpRequest request;
  std::string rule;
  std::string when;  // As JSON.
};

struct RequestQuestion : HostQuestion {
  HttpRequest request;
  std::string target;  // The path and query, as they will be sent.
  std::string
      normal_target;        // With its dot segments resolved. It differs only under ambiguousRequestTarget: asSpelled.
  std::string server_name;  // Of its TLS, if it gave one.
  bool is_terminated = false;  // Else it came in clear text.
  bool has_body = false;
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
