// Debian has no static archive of fmt, and header-only mode would compile it again in every file. So it is compiled
// here, where naming the functions that its headers call makes the compiler emit them.
#define FMT_HEADER_ONLY
#include <fmt/format.h>

[[gnu::used]] static constexpr std::string (*emitted)(fmt::string_view, fmt::format_args) = fmt::vformat;
#if FMT_VERSION >= 110000
[[gnu::used]] static constexpr void (*emitted_too)(const char*) = fmt::report_error;
#endif
