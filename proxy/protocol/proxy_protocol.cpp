#include "proxy/protocol/proxy_protocol.hpp"

#include "base/frame.hpp"
#include "base/text.hpp"

namespace srt::proxy_protocol {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view text_signature = "PROXY ";
constexpr std::size_t max_text_size = 107;
constexpr std::string_view binary_signature = "\r\n\r\n\0\r\nQUIT\n"sv;
constexpr std::size_t binary_prefix_size = 16;

enum Command : char { local = 0x20, relayed = 0x21 };
enum Transport : char { tcp4 = 0x11, tcp6 = 0x21 };

Result<std::optional<Header>> parse_text(std::string_view bytes) {
  const auto end = bytes.substr(0, max_text_size).find("\r\n");
  if (end == std::string_view::npos && bytes.size() < max_text_size) return std::nullopt;
  if (end == std::string_view::npos) return fail("the PROXY line is too long");
  const auto words = split(bytes.substr(0, end), ' ');
  if (words[1] == "UNKNOWN") return Header{end + 2};
  if (words.size() != 6 || (words[1] != "TCP4" && words[1] != "TCP6")) return fail("the PROXY line is malformed");

  const auto address = [&](std::string_view word) {
    return word.contains(':') == (words[1] == "TCP6") ? IpAddress::parse(word) : std::nullopt;
  };
  const auto is_port = [](std::string_view word) { return parse_unsigned(word).value_or(65536) < 65536; };
  const auto source = address(words[2]);
  if (!source || !address(words[3]) || !is_port(words[4]) || !is_port(words[5])) {
    return fail("the PROXY line is malformed");
  }
  return Header{end + 2, Endpoint{*source, static_cast<std::uint16_t>(*parse_unsigned(words[4]))}};
}

Result<std::optional<Header>> parse_binary(std::string_view bytes) {
  if (bytes.size() < binary_prefix_size) return std::nullopt;
  const char command = bytes[12];
  const char transport = bytes[13];
  const std::size_t size = binary_prefix_size + uint16_at(bytes, 14);
  if (command != local && command != relayed) return fail("the PROXY header has an unknown version or command");
  if (size > max_size) return fail("the PROXY header is over {} bytes", max_size);
  if (bytes.size() < size) return std::nullopt;
  if (command == local || (transport != tcp4 && transport != tcp6)) return Header{size};

  const std::size_t width = transport == tcp4 ? 4 : 16;
  const std::string_view block = bytes.substr(binary_prefix_size, size - binary_prefix_size);
  if (block.size() < 2 * width + 4) return fail("the PROXY header is too short for its addresses");
  const auto source = IpAddress::from_bytes({reinterpret_cast<const std::uint8_t*>(block.data()), width});
  return Header{size, Endpoint{source, uint16_at(block, 2 * width)}};
}

}  // namespace

Result<std::optional<Header>> parse(std::string_view bytes) {
  if (bytes.starts_with(text_signature)) return parse_text(bytes);
  if (bytes.starts_with(binary_signature)) return parse_binary(bytes);
  if (text_signature.starts_with(bytes) || binary_signature.starts_with(bytes)) return std::nullopt;
  return fail("the connection does not begin with a PROXY header");
}

}  // namespace srt::proxy_protocol
