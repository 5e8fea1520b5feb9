#pragma once

#include "policy/decision.hpp"
#include "policy/network_policy.hpp"
#include "proxy/exchange/dialect.hpp"
#include "proxy/exchange/request.hpp"
#include "proxy/http/target.hpp"

// What a request must be, before any rule or decider has a say. None of this does I/O.
namespace srt {

[[nodiscard]] OrRefusal<http::Target> read_connect_target(const http::Head& head, const Dialect& dialect);

// Inside a tunnel the destination is the tunnel's, whatever the request says.
[[nodiscard]] OrRefusal<http::Target> read_target(const Request& request, const Dialect& dialect);

// Also settles whether the client is owed a 100, and what it may upgrade to.
[[nodiscard]] OrRefusal<> read_wishes(Request& request, const NetworkPolicy& policy, const Dialect& dialect);

// Refuses a standard method that is not in capitals. A program that forbids DELETE would not think of `delete`.
[[nodiscard]] OrRefusal<> check_spelling(std::string_view method);

// The target's shape, every name that the request gives its destination, and the method.
[[nodiscard]] OrRefusal<> check_request(const http::Head& head, const Enclosure* enclosure, const http::Target& target,
                                        const Destination& destination, const NetworkPolicy& policy,
                                        const Dialect& dialect);

}  // namespace srt
