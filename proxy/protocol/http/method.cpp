#include "proxy/protocol/http/method.hpp"

#include <array>

#include "base/format.hpp"
#include "base/text.hpp"

namespace srt::http {

bool is_idempotent(std::string_view method) {
  constexpr std::array<std::string_view, 7> methods = {"GET", "HEAD", "OPTIONS", "TRACE", "PUT", "DELETE", "QUERY"};
  return std::ranges::find(methods, method) != methods.end();
}

std::string_view mistaken_for(std::string_view method) {
  if (std::ranges::none_of(method, is_lower)) return {};
  for (const std::string_view standard :
       {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "CONNECT", "OPTIONS", "TRACE"}) {
    if (equal_ignoring_case(method, standard)) return standard;
  }
  return {};
}

OrRefusal<> check_spelling(std::string_view method) {
  const std::string_view standard = mistaken_for(method);
  if (standard.empty()) return {};
  return refuse(Cause::bad_request, fmt::format("only some servers read the method {} as {}", method, standard));
}

}  // namespace srt::http
