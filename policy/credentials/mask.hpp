#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "policy/credentials/secrets.hpp"
#include "policy/settings/credentials.hpp"

namespace srt {

// Fills its argument with bytes that nobody can predict.
using Random = std::function<void(std::span<std::uint8_t>)>;

struct Masked {
  std::string sentinel;         // What the sandbox is to see.
  std::vector<Secret> secrets;  // Empty if the entry found nothing to mask.
};

// No error holds any of the text.
[[nodiscard]] Result<Masked> mask_variable(const CredentialEntry& entry, std::string_view value, const Random& random);
[[nodiscard]] Result<Masked> mask_file(const CredentialEntry& entry, std::string_view content, const Random& random);

}  // namespace srt
