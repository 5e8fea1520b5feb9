#pragma once

#include <string>

#include "base/error.hpp"

// The system says what went wrong with a path or a port that a person named. These add what to do about it.
namespace srt {

using Failure = std::unexpected<Error>;

// These look at the file system, and add nothing if they see no cause there.
[[nodiscard]] Failure with_remedy_for_reading(Failure failure, const std::string& path);
[[nodiscard]] Failure with_remedy_for_creating(Failure failure, const std::string& path);

// As read_file(), with that remedy.
[[nodiscard]] Result<std::string> read_named_file(const std::string& path, std::size_t limit);

// For a TCP port. It goes by errno, as fail_errno() does.
[[nodiscard]] Failure with_remedy_for_binding(Failure failure);

}  // namespace srt
