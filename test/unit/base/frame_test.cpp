#include "base/frame.hpp"

#include <doctest/doctest.h>

#include <vector>

namespace srt {
namespace {

using namespace std::string_view_literals;

TEST_CASE("a frame starts with its length, most significant byte first") {
  std::string out;
  append_frame(out, std::string(0x180, 'x'));
  CHECK(out.starts_with("\0\0\x01\x80x"sv));
  CHECK(out.size() == 4 + 0x180);
}

TEST_CASE("frames come out the same however the stream is cut") {
  const std::vector<std::string> sent = {"first", "", std::string(200, '\xff')};
  std::string stream;
  for (const std::string& payload : sent) append_frame(stream, payload);

  for (std::size_t piece = 1; piece <= stream.size(); ++piece) {
    INFO(piece);
    FrameReader reader(200);
    std::vector<std::string> received;
    for (std::size_t at = 0; at < stream.size(); at += piece) {
      reader.feed(stream.substr(at, piece));
      while (const auto payload = reader.next().value()) received.emplace_back(*payload);
    }
    CHECK(received == sent);
  }
}

TEST_CASE("a frame over the limit fails before its payload arrives, and for good") {
  FrameReader reader(8);
  reader.feed("\0\0\0\x09"sv);
  CHECK(reader.next().error().message == "a frame of 9 bytes is over the limit of 8");
  reader.feed("123456789");
  CHECK_FALSE(reader.next().has_value());
}

}  // namespace
}  // namespace srt
