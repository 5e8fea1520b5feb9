#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/json.hpp"

// How the settings of one command come from those of its manager. Each `document` has passed validation.
namespace srt::library {

using Warnings = std::vector<std::string>;

// The result has to be validated again.
[[nodiscard]] Result<> apply_overrides(json::Value& document, std::string_view overrides, Warnings& warnings);

// Undoes, with a warning each, the changes that a proxy which started with `first` cannot follow.
void keep_fixed_keys(json::Value& document, const json::Value& first, Warnings& warnings);

}  // namespace srt::library
