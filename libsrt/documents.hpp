#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/json.hpp"

// How the settings of one command come from those of its manager. Each `document` has passed validation.
namespace srt::library {

using Warnings = std::vector<std::string>;

// What relative paths and `~` start at.
struct Anchors {
  std::string directory;
  std::string home;  // Empty if there is none.
};

// These make paths absolute, so that they mean the same wherever the launcher starts, and with whatever HOME.
[[nodiscard]] Result<> anchor_proxy_paths(json::Value& document, const Anchors& anchors);
[[nodiscard]] Result<> anchor_file_rules(json::Value& document, const Anchors& anchors);

// The result has to be validated again.
[[nodiscard]] Result<> apply_overrides(json::Value& document, std::string_view overrides, Warnings& warnings);

// Undoes, with a warning each, the changes that a proxy which started with `first` cannot follow.
void keep_fixed_keys(json::Value& document, const json::Value& first, Warnings& warnings);

}  // namespace srt::library
