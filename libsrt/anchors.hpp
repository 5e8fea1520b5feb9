#pragma once

#include <string>

#include "base/error.hpp"
#include "base/json.hpp"

namespace srt::library {

// What relative paths and `~` start at.
struct Anchors {
  std::string directory;
  std::string home;  // Empty if there is none.
};

// These make the paths of valid settings absolute, so that they mean the same wherever the launcher starts, and with
// whatever HOME.
[[nodiscard]] Result<> anchor_proxy_paths(json::Value& document, const Anchors& anchors);
[[nodiscard]] Result<> anchor_file_rules(json::Value& document, const Anchors& anchors);

}  // namespace srt::library
