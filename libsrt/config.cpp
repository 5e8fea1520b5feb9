#include "libsrt/config.hpp"

#include <filesystem>

#include "base/remedy.hpp"
#include "libsrt/access.hpp"

namespace srt {
namespace {

std::shared_ptr<const library::Config> config_from(Result<LoadedSettings> loaded, std::string file = "") {
  return std::make_shared<library::Config>(library::or_throw(library::Code::invalid_config, std::move(loaded)),
                                           std::move(file));
}

}  // namespace

SandboxError::~SandboxError() = default;

SandboxConfig::SandboxConfig(std::shared_ptr<const library::Config> config) : config_(std::move(config)) {}

SandboxConfig SandboxConfig::from_json(std::string_view text) {
  return SandboxConfig(config_from(parse_settings(text, "settings.json", Program::launcher)));
}

SandboxConfig SandboxConfig::from_yaml(std::string_view text) {
  return SandboxConfig(config_from(parse_settings(text, "settings.yaml", Program::launcher)));
}

SandboxConfig SandboxConfig::from_file(const std::string& path) {
  if (path.contains('\0')) throw SandboxError(library::Code::invalid_argument, "the path holds a NUL character");
  std::error_code unreadable;  // Loading says why.
  return SandboxConfig(config_from(load_settings(path, read_named_file, Program::launcher),
                                   std::filesystem::absolute(path, unreadable)));
}

std::string SandboxConfig::json() const { return json::to_text(config_->document); }

std::vector<std::string> SandboxConfig::warnings() const { return config_->warnings; }

}  // namespace srt
