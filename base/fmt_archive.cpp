// Debian has no static archive of fmt, and header-only mode would compile it again in every file. So its functions are
// compiled here, with the two templates that its headers leave to the library.
#include <fmt/format-inl.h>

namespace fmt::detail {

template thousands_sep_result<char> thousands_sep_impl<char>(locale_ref);
template char decimal_point_impl<char>(locale_ref);

}  // namespace fmt::detail
