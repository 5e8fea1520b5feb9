#include "proxy/http/method.hpp"

#include <array>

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

}  // namespace srt::http
