#pragma once

#include <srt/srt.hpp>

#include "launcher/linux/caller.hpp"
#include "libsrt/overrides.hpp"
#include "policy/settings/load.hpp"

namespace srt::library {

// The host as a launcher would find it.
[[nodiscard]] Result<launcher::Caller> observe_host(const SandboxPrograms& programs);
// Those of a command in `directory`, or here if that is empty.
[[nodiscard]] Result<launcher::Surroundings> surroundings_in(const std::string& directory);

// A configuration as it takes effect.
struct Terms {
  SandboxConfig given;
  LoadedSettings effective;  // The proxy's paths are absolute.
  std::vector<std::string> guarded_files;
  std::vector<std::string> secret_files;

  // `first` are those that the proxy started with, if it has.
  [[nodiscard]] static Result<Terms> from(const SandboxConfig& config, const launcher::Caller& host, const Terms* first,
                                          Warnings& warnings);

  // The text of one command's settings file.
  [[nodiscard]] Result<std::string> for_command(std::string_view overrides, const launcher::Surroundings& host,
                                                Warnings& warnings) const;

  // What a launcher would make of them, without reading any secret.
  [[nodiscard]] Result<launcher::Plan> plan(launcher::Caller host) const;
};

}  // namespace srt::library
