#include "launcher/supervisor/updates.hpp"

#include <doctest/doctest.h>

#include "policy/settings/load.hpp"

namespace srt::launcher {
namespace {

std::string allowing(std::string_view domain) {
  return fmt::format(R"({{"network":{{"allowedDomains":["{}"],"deniedDomains":[]}},)"
                     R"("filesystem":{{"denyRead":[],"allowWrite":[],"denyWrite":[]}}}})",
                     domain);
}

std::string latest(UpdateReader& reader) { return json::to_text(reader.take_update().value_or(json::Value())); }

TEST_CASE("the latest valid line counts, however the bytes were split") {
  UpdateReader reader;
  for (const char byte :
       "\xef\xbb\xbf" + allowing("a.test") + "\n \r\n" + allowing("b.test") + "\r\n" + allowing("c.test")) {
    reader.feed({&byte, 1});
  }
  CHECK(latest(reader) == allowing("b.test"));
  CHECK(latest(reader) == "null");
  reader.finish();
  CHECK(latest(reader) == allowing("c.test"));
  CHECK(reader.take_notices().empty());
}

TEST_CASE("a bad line is dropped with a notice that does not quote it") {
  for (const std::string& line : {std::string("hunter2"), std::string(R"({"hunter2":1})"), allowing("hunter2 !"),
                                  allowing("hunter2.test") + std::string(max_settings_size, ' ')}) {
    UpdateReader reader;
    reader.feed(allowing("a.test") + "\n" + line + "\n");
    CHECK(latest(reader) == allowing("a.test"));
    const auto notices = reader.take_notices();
    REQUIRE(notices.size() == 1);
    CHECK(notices[0].contains("line 2 is ignored"));
    CHECK_FALSE(notices[0].contains("hunter2"));
    reader.feed(allowing("b.test") + "\n");
    CHECK(latest(reader) == allowing("b.test"));
  }
}

}  // namespace
}  // namespace srt::launcher
