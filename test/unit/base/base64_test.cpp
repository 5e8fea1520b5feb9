#include "base/base64.hpp"

#include <doctest/doctest.h>

namespace srt::base64 {
namespace {

TEST_CASE("base64 has one spelling for any bytes in each alphabet") {
  struct Row {
    std::string_view bytes, standard, url;
  };
  for (const Row& row : {Row{"", "", ""}, Row{"f", "Zg==", "Zg"}, Row{"fo", "Zm8=", "Zm8"}, Row{"foo", "Zm9v", "Zm9v"},
                         Row{"foobar!", "Zm9vYmFyIQ==", "Zm9vYmFyIQ"}, Row{"\xfb\xff\xfe", "+//+", "-__-"}}) {
    INFO(row.standard);
    CHECK(encode(row.bytes) == row.standard);
    CHECK(encode(row.bytes, Alphabet::url) == row.url);
    CHECK(decode(row.standard) == row.bytes);
    CHECK(decode(row.url, Alphabet::url) == row.bytes);
  }
}

TEST_CASE("no other spelling of base64 is decoded") {
  for (const std::string_view text : {"Zg", "Zg=", "Zg===", "Zh==", "Z", "Zm9v\n", "Zg==Zg==", "-__-", "="}) {
    INFO(text);
    CHECK(!decode(text));
  }
  CHECK(!decode("Zg==", Alphabet::url));
  CHECK(!decode("+//+", Alphabet::url));
}

}  // namespace
}  // namespace srt::base64
