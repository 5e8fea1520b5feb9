#pragma once

#include <srt/config.hpp>

#include <utility>

#include "base/error.hpp"

// Where the library's insides meet its public types.
namespace srt::library {

using Code = SandboxError::Code;

struct Access {
  template <class Public, class... Args>
  static Public make(Args&&... args) {
    return Public(std::forward<Args>(args)...);
  }

  static const Config& inside(const SandboxConfig& config) { return *config.config_; }
};

template <class T>
T or_throw(Code code, Result<T> result) {
  if (!result) throw SandboxError(code, result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

}  // namespace srt::library
