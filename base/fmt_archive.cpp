// Debian has no static archive of fmt, and header-only mode would compile it again in every file.
#include <fmt/format-inl.h>
