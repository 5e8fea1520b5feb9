#pragma once

#include <string_view>

#include "policy/decision.hpp"

// Any token is a method, and letter case counts: `get` is not GET.
namespace srt::http {

// Whether a request does no more when it is sent twice.
[[nodiscard]] bool is_idempotent(std::string_view method);

// The standard method that a server which ignores case would take this other one for; empty if there is none.
[[nodiscard]] std::string_view mistaken_for(std::string_view method);

// Refuses a standard method that is not in capitals. A program that forbids DELETE would not think of `delete`.
[[nodiscard]] OrRefusal<> check_spelling(std::string_view method);

}  // namespace srt::http
