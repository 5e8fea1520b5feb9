#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "common.hpp"

namespace srt {

namespace library {
struct Config;
}

// Valid settings, as srt-settings(5) describes them for srt-launch. They never change, and are cheap to copy.
class SRT_API SandboxConfig {
 public:
  [[nodiscard]] static SandboxConfig from_json(std::string_view text);
  [[nodiscard]] static SandboxConfig from_yaml(std::string_view text);
  // YAML if the name ends in .yaml or .yml. Commands will not be able to change the file.
  [[nodiscard]] static SandboxConfig from_file(const std::string& path);

  // There is no move, which would leave one that holds nothing.
  SandboxConfig(const SandboxConfig&) = default;
  SandboxConfig& operator=(const SandboxConfig&) = default;

  [[nodiscard]] std::string json() const;
  [[nodiscard]] std::vector<std::string> warnings() const;  // Unknown keys, and entries that can never match.

 private:
  friend library::Access;
  explicit SandboxConfig(std::shared_ptr<const library::Config> config);

  std::shared_ptr<const library::Config> config_;
};

}  // namespace srt
