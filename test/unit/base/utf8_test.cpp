#include "base/utf8.hpp"

#include <doctest/doctest.h>

namespace srt {
namespace {

TEST_CASE("characters at the edges of each length encode and decode") {
  struct Row {
    char32_t code_point;
    std::string_view bytes;
  };
  for (const Row& row :
       {Row{0x7f, "\x7f"}, Row{0x80, "\xc2\x80"}, Row{0x7ff, "\xdf\xbf"}, Row{0x800, "\xe0\xa0\x80"},
        Row{0xffff, "\xef\xbf\xbf"}, Row{0x10000, "\xf0\x90\x80\x80"}, Row{0x10ffff, "\xf4\x8f\xbf\xbf"}}) {
    INFO(static_cast<unsigned>(row.code_point));
    std::string encoded;
    append_utf8(encoded, row.code_point);
    CHECK(encoded == row.bytes);
    auto rest = row.bytes;
    CHECK(take_code_point(rest) == row.code_point);
    CHECK(rest.empty());
    CHECK(is_utf8(row.bytes));
  }
}

TEST_CASE("ill-formed UTF-8 is refused one byte at a time") {
  struct Row {
    std::string_view why, bytes;
  };
  for (const Row& row : {
           Row{"a stray continuation", "\x80"},
           Row{"an overlong slash", "\xc0\xaf"},
           Row{"an overlong three-byte form", "\xe0\x9f\xbf"},
           Row{"a surrogate", "\xed\xa0\x80"},
           Row{"beyond Unicode", "\xf4\x90\x80\x80"},
           Row{"a five-byte form", "\xf8\x88\x80\x80\x80"},
           Row{"cut short", "\xe2\x82"},
           Row{"ASCII in place of a continuation", "\xc3\""},
       }) {
    INFO(row.why);
    auto rest = row.bytes;
    CHECK_FALSE(take_code_point(rest));
    CHECK(rest == row.bytes.substr(1));
    CHECK_FALSE(is_utf8(row.bytes));
  }
}

}  // namespace
}  // namespace srt
