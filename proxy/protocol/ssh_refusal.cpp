#include "proxy/protocol/ssh_refusal.hpp"

#include "base/frame.hpp"
#include "policy/violation.hpp"

namespace srt::ssh {

std::string refusal(std::string_view reason) {
  constexpr char disconnect = 1;
  constexpr std::uint32_t host_not_allowed = 1;
  constexpr std::size_t max_description = 1000;

  std::string payload(1, disconnect);
  append_big_endian(payload, host_not_allowed);
  append_frame(payload, without_controls(reason, max_description));
  append_frame(payload, "");  // The language tag.

  // At least 4 bytes, bringing the packet with its length and this count to a multiple of 8.
  const std::size_t padding = 4 + (8 - (4 + 1 + payload.size() + 4) % 8) % 8;
  std::string out = "SSH-2.0-policy_refusal\r\n";
  append_frame(out, static_cast<char>(padding) + payload + std::string(padding, '\0'));
  return out;
}

}  // namespace srt::ssh
