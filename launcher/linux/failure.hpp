#pragma once

#include <cstdint>

#include "base/error.hpp"

namespace srt::launcher {

// What was being set up. With the errno, it tells which restriction of the machine may be to blame.
enum class Stage : std::uint8_t { other, namespaces, mounts, proc, confinement };

struct Failure {
  Stage stage;
  Error error;
};

template <class T = void>
using OrFailure = std::expected<T, Failure>;

template <class T>
[[nodiscard]] OrFailure<T> during(Stage stage, Result<T> result) {
  if (!result) return std::unexpected(Failure{stage, std::move(result.error())});
  if constexpr (std::is_void_v<T>) {
    return {};
  } else {
    return std::move(*result);
  }
}

[[nodiscard]] inline std::unexpected<Failure> during(Stage stage, std::unexpected<Error> failure) {
  return std::unexpected(Failure{stage, std::move(failure.error())});
}

}  // namespace srt::launcher
