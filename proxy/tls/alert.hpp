#pragma once

#include <string>
#include <utility>

namespace srt::tls {

enum class Alert : char { access_denied = 49, internal_error = 80, no_application_protocol = 120 };

// A whole record, for a client whose handshake has not been answered.
[[nodiscard]] inline std::string fatal_alert(Alert alert) {
  return std::string("\x15\x03\x03\x00\x02\x02", 6) + std::to_underlying(alert);
}

}  // namespace srt::tls
