#include <doctest/doctest.h>

#include "proxy/credentials/grpc_messages.hpp"
#include "proxy/protocol/http/serialise.hpp"
#include "proxy/protocol/http2/closed_streams.hpp"
#include "proxy/protocol/http2/translate.hpp"
#include "proxy/protocol/sniffer.hpp"

namespace srt {
namespace {

using namespace std::string_view_literals;

Fields request_with(const Fields& more, std::string path = "/") {
  Fields fields = {{":method", "GET"}, {":scheme", "https"}, {":authority", "a.test"}, {":path", std::move(path)}};
  fields.insert(fields.end(), more.begin(), more.end());
  return fields;
}

TEST_CASE("an HTTP/2 request becomes one HTTP/1.1 head") {
  const auto head = http2::request_from(request_with({{"cookie", "a=1"}, {"x", "y"}, {"cookie", "b=2"}}), true);
  REQUIRE(head);
  CHECK(http::serialise(*head) ==
        "GET / HTTP/1.1\r\nhost: a.test\r\ncookie: a=1; b=2\r\nx: y\r\nTransfer-Encoding: chunked\r\n\r\n");
}

TEST_CASE("the translation does not rely on nghttp2's checks") {
  for (const Field& field : Fields{{"x", "1\r\ny: 2"},
                                   {"x", "1 "},
                                   {"x:y", "1"},
                                   {"", "1"},
                                   {"Upper", "1"},
                                   {":path", "/again"},
                                   {"transfer-encoding", "chunked"},
                                   {"te", "gzip"},
                                   {"content-length", "+1"},
                                   {"content-length", "1"},
                                   {"host", "b.test"}}) {
    INFO(field.name, ": ", field.value);
    CHECK_FALSE(http2::request_from(request_with({field}), false));
  }
  for (const char* path : {"", "a", "/a b", "/\r\n", "/\x80"})
    CHECK_FALSE(http2::request_from(request_with({}, path), false));
  for (const char* status : {"", "20", "099", "101", "2000"})
    CHECK_FALSE(http2::response_from({{":status", status}}, true, false));
  CHECK_FALSE(http2::trailers_from({{"content-length", "1"}}));
}

TEST_CASE("the end of a gRPC message is known however the body is split") {
  constexpr std::string_view body = "\0\0\0\0\3abc\1\0\0\0\0"sv;
  for (std::size_t split = 1; split < body.size(); ++split) {
    GrpcMessages messages;
    CHECK(messages.feed(body.substr(0, split)) == (split == 8));
    CHECK(messages.feed(body.substr(split)));
  }
  CHECK_FALSE(GrpcMessages().feed("t\0\0\0\0"sv));
}

TEST_CASE("a connection's first bytes show what it carries, however they are split") {
  using enum Sniffed;
  struct Row {
    std::string_view bytes;
    Sniffed want;
  };
  for (const auto& [bytes, want] :
       {Row{"GET / HTTP/1.1\r\n", http}, Row{"POST /a HTTP/1.0\r\nbad field\r\n", http}, Row{"GET /slow", undecided},
        Row{"\x16\x03\x01", tls}, Row{"\x16\x03", undecided}, Row{"\x16\x03\x09", other}, Row{"GET key\r\n", other},
        Row{"SSH-2.0-x\r\n", other}, Row{"*1\r\n", other}, Row{"LIST / HTTP/1.1\r\n", http}, Row{"ping", undecided},
        Row{"PRI * HTTP/2.0\r\n", other}}) {
    INFO(bytes);
    CHECK(Sniffer(100).feed(bytes) == want);
    Sniffer reader(100);
    Sniffed found = undecided;
    for (std::size_t at = 0; at < bytes.size() && found == undecided; ++at) found = reader.feed(bytes.substr(at, 1));
    CHECK(found == want);
  }
}

}  // namespace
}  // namespace srt

TEST_CASE("a frame on a closed stream is found however the input is split") {
  const auto frame = [](char type, char flags, char id) {
    return std::string{0, 0, 2, type, flags, 0, 0, 0, id, 1, 1};
  };
  const std::string start = NGHTTP2_CLIENT_MAGIC + frame(NGHTTP2_HEADERS, 0, 1) + frame(NGHTTP2_HEADERS, 1, 5);
  struct Row {
    std::string_view why;
    std::string frames;
    std::uint32_t want;
  };
  for (const Row& row :
       {Row{"it is open", frame(NGHTTP2_DATA, 1, 1), NGHTTP2_NO_ERROR},
        Row{"these may come late", frame(NGHTTP2_WINDOW_UPDATE, 0, 5), NGHTTP2_NO_ERROR},
        Row{"it has ended", frame(NGHTTP2_DATA, 0, 5), NGHTTP2_STREAM_CLOSED},
        Row{"it is reset", frame(NGHTTP2_RST_STREAM, 0, 1) + frame(NGHTTP2_DATA, 0, 1), NGHTTP2_STREAM_CLOSED},
        Row{"it was passed over", frame(NGHTTP2_HEADERS, 0, 3), NGHTTP2_PROTOCOL_ERROR}}) {
    INFO(row.why);
    const std::string input = start + row.frames;
    for (const std::size_t step : {1, 7, 1000}) {
      srt::http2::ClosedStreams streams;
      std::uint32_t error = 0;
      for (std::size_t at = 0; at < input.size() && error == 0; at += step)
        error = streams.feed(input.substr(at, step));
      CHECK(error == row.want);
    }
  }
}
