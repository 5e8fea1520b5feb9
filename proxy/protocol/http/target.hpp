#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace srt::http {

// Where a request's target says to go. The views point into that target.
struct Target {
  std::string_view host;  // As spelt, less the brackets; the policy validates it.
  std::uint16_t port = 0;
  bool secure = false;
  bool untidy = false;  // It had user info or an empty port.
  std::string path;     // In origin form, with the query and without the fragment.

  [[nodiscard]] std::uint16_t default_port() const { return secure ? 443 : 80; }
};

// `host:port`, as in CONNECT.
[[nodiscard]] std::optional<Target> parse_authority_form(std::string_view text);

// An `http://` or `https://` URL. User info is dropped.
[[nodiscard]] std::optional<Target> parse_absolute_form(std::string_view text);

}  // namespace srt::http
