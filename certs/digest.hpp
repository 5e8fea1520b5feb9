#pragma once

#include <array>
#include <string>
#include <string_view>

namespace srt::certs {

using Digest = std::array<unsigned char, 32>;

[[nodiscard]] std::string hex(const Digest& digest);
[[nodiscard]] std::string sha256_hex(std::string_view text);
[[nodiscard]] Digest hmac_sha256(std::string_view key, std::string_view text);
[[nodiscard]] Digest hmac_sha256(const Digest& key, std::string_view text);

}  // namespace srt::certs
