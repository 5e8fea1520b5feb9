// Debian has no static archive of fmt, and header-only mode would compile it again in every file. So it is compiled
// here, where naming the one function that <fmt/core.h> calls makes the compiler emit it.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

[[gnu::used]] static constexpr std::string (*emitted)(fmt::string_view, fmt::format_args) = fmt::vformat;
