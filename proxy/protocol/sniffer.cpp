#include "proxy/protocol/sniffer.hpp"

namespace srt {

Sniffed tls_or_other(std::string_view start) {
  constexpr std::string_view handshake_of_version_3 = "\x16\x03";
  if (!handshake_of_version_3.starts_with(start.substr(0, 2))) return Sniffed::other;
  if (start.size() < tls_mark_size) return Sniffed::undecided;
  return static_cast<unsigned char>(start[2]) <= 3 ? Sniffed::tls : Sniffed::other;
}

Sniffed Sniffer::feed(std::string_view bytes) {
  fed_ += bytes;
  if (fed_.empty() || !is_alnum(fed_.front())) return tls_or_other(fed_);
  const auto newline = bytes.find('\n');
  const bool whole = newline != std::string_view::npos;
  std::string_view line = whole ? bytes.substr(0, newline + 1) : bytes;
  if (!request_.read_head(line)) return Sniffed::other;
  return whole ? Sniffed::http : Sniffed::undecided;
}

}  // namespace srt
