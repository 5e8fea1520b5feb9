#pragma once

#include <cerrno>
#include <expected>
#include <string>
#include <system_error>
#include <utility>

#include "base/format.hpp"

namespace srt {

// A failure, in words for the person who has to fix it.
struct Error {
  std::string message;
  int code = 0;  // The errno behind it, if there is one.
};

template <class T = void>
using Result = std::expected<T, Error>;

template <class... Args>
[[nodiscard]] std::unexpected<Error> fail(fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(Error{fmt::format(format, std::forward<Args>(args)...)});
}

[[nodiscard]] inline std::string errno_text(int code) { return std::generic_category().message(code); }

// Like fail(), followed by the meaning of errno.
template <class... Args>
[[nodiscard]] std::unexpected<Error> fail_errno(fmt::format_string<Args...> format, Args&&... args) {
  const int code = errno;
  const std::string what = fmt::format(format, std::forward<Args>(args)...);
  return std::unexpected(Error{fmt::format("{}: {}", what, errno_text(code)), code});
}

// Says what was being done, and keeps the errno.
[[nodiscard]] inline std::unexpected<Error> fail_because(std::string_view what, const Error& cause) {
  return std::unexpected(Error{fmt::format("{}: {}", what, cause.message), cause.code});
}

// Passes a failure up to a caller that returns another type.
template <class T, class E>
[[nodiscard]] std::unexpected<E> failure_of(std::expected<T, E>& result) {
  return std::unexpected(std::move(result.error()));
}

}  // namespace srt
