#include <doctest/doctest.h>

#include "proxy/protocol/http/parser.hpp"
#include "proxy/protocol/http/serialise.hpp"

using namespace srt;
using Kind = http::Parser::Kind;

namespace {

// The message as it would be forwarded, less its chunking; or what stopped it.
std::string read_message(Kind kind, std::string_view bytes, std::size_t piece_size) {
  http::Parser parser(kind, 16 * kib);
  std::string seen;
  while (!bytes.empty() && !parser.complete()) {
    std::string_view piece = bytes.substr(0, piece_size);
    const std::size_t offered = piece.size();
    if (seen.empty()) {
      auto head = parser.read_head(piece);
      if (!head) return head.error().too_large ? "too large" : "refused";
      if (*head) http::remove_hop_by_hop(**head), seen = http::serialise(**head);
    } else {
      const auto body = parser.read_body(piece);
      if (!body) return "refused";
      seen += *body;
    }
    bytes.remove_prefix(offered - piece.size());
  }
  parser.end_of_input();
  return parser.complete() ? seen + "|" + std::string(bytes) : "incomplete";
}

std::string read_however_split(Kind kind, std::string_view bytes) {
  std::string whole = read_message(kind, bytes, bytes.size());
  for (const std::size_t size : {1, 2, 7}) CHECK(read_message(kind, bytes, size) == whole);
  return whole;
}

using Rows = std::initializer_list<std::pair<std::string, std::string>>;
const std::string chunked = "Transfer-Encoding: chunked\r\n\r\n";

}  // namespace

TEST_CASE("what two parsers could read differently is refused, in requests and in responses") {
  for (const auto& row : Rows{
           {"junk after chunk data", chunked + "1\r\naXX0\r\n\r\n"},
           {"CR and a byte end a chunk size", chunked + "1\rXa\r\n0\r\n\r\n"},
           {"CR and a byte end the head", "A: 1\r\n\rX"},
           {"CR and a byte end the trailers", chunked + "0\r\n\rX"},
           {"CR and a byte end an empty value", "A:\rXB: 1\r\n\r\n"},
           {"a folded length", "Content-Length:\r\n 1\r\n\r\na"},
           {"an empty name", ": 1\r\n\r\n"},
           {"a length as a trailer", chunked + "0\r\nContent-Length: 1\r\n\r\n"},
           {"Host as a trailer", chunked + "0\r\nHost: a\r\n\r\n"},
           {"an empty coding", "Transfer-Encoding:\r\n\r\n"},
           {"an empty coding beside a length", "Transfer-Encoding:\r\nContent-Length: 1\r\n\r\na"},
           {"another coding", "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n"},
           {"chunked twice", "Transfer-Encoding: chunked, chunked\r\n\r\n0\r\n\r\n"},
           {"a length with chunked", "Content-Length: 1\r\n" + chunked + "0\r\n\r\n"},
           {"two lengths", "Content-Length: 0\r\nContent-Length: 1\r\n\r\na"},
           {"a list of two lengths", "Content-Length: 1, 2\r\n\r\nab"},
           {"a gap in a list of lengths", "Content-Length: 1,\r\n\r\na"},
           {"another length behind a space", "Content-Length: 1\r\nContent-Length : 2\r\n\r\nab"},
           {"chunked, then a length", "Transfer-Encoding: chunked\r\nContent-Length: 0\r\n\r\n0\r\n\r\n"},
           {"a folded coding", "Transfer-Encoding:\r\n chunked\r\n\r\n0\r\n\r\n"},
           {"a fold with nothing before it", " A: 1\r\n\r\n"},
           {"a space before a chunk size", chunked + " 1\r\na\r\n0\r\n\r\n"},
           {"a signed length", "Content-Length: +1\r\n\r\na"},
           {"an overflowing length", "Content-Length: 18446744073709551616\r\n\r\n"},
           {"a control byte in a value", "A: \x01\r\n\r\n"},
           {"LF in a chunk extension", chunked + "1;a\nb\r\na\r\n0\r\n\r\n"},
           {"a 0x size", chunked + "0x1\r\na\r\n0\r\n\r\n"},
           {"an endless extension", chunked + "1;" + std::string(5000, 'e') + "\r\na\r\n0\r\n\r\n"},
           {"endless leading zeros", chunked + std::string(5000, '0') + "\r\n\r\n"},
           {"endless trailers", chunked + "0\r\nA: " + std::string(17000, 'a') + "\r\n\r\n"},
       }) {
    INFO(row.first);
    CHECK(read_however_split(Kind::request, "POST / HTTP/1.1\r\n" + row.second) == "refused");
    CHECK(read_however_split(Kind::response, "HTTP/1.1 200 OK\r\n" + row.second) == "refused");
  }
}

TEST_CASE("what has one meaning is mended in a response, and refused in a request") {
  struct Row {
    std::string why, sent, want;
  };
  const std::string sized = "Content-Length: 1\r\n\r\na";
  for (const Row& row : {
           Row{"a space before the colon", "A \t: 1\r\n" + sized, "A: 1\r\n" + sized},
           Row{"the same of a length", "Content-Length : 1\r\n\r\na", sized},
           Row{"folded lines", "A:\r\n 1 \r\n \r\n\t2\r\n" + sized, "A: 1 2\r\n" + sized},
           Row{"a fold is never a field", "A: 1\r\n Content-Length: 2\r\n" + sized,
               "A: 1 Content-Length: 2\r\n" + sized},
           Row{"a bare LF ends a field", "A: 1\n" + sized, "A: 1\r\n" + sized},
           Row{"a bare LF ends the head", "Content-Length: 1\r\n\na", sized},
           Row{"a space in a name", "A B: 1\r\n" + sized, sized},
           Row{"a repeated length", "Content-Length: 01\r\n" + sized, sized},
           Row{"a list of one length", "Content-Length: 1, 1\r\n\r\na", sized},
           Row{"bare LFs around chunks", chunked + "1\na\n0\n\n", chunked + "a"},
           Row{"a padded chunk size", chunked + "1 \r\na\r\n0\t;x\r\n\r\n", chunked + "a"},
           Row{"untidy trailers", chunked + "0\r\nA : 1\r\n\tB: 2\n\n", chunked},
       }) {
    INFO(row.why);
    const std::string status = "HTTP/1.1 200 OK\r\n";
    CHECK(read_however_split(Kind::response, status + row.sent + "next") == status + row.want + "|next");
    CHECK(read_however_split(Kind::request, "POST / HTTP/1.1\r\n" + row.sent) == "refused");
  }
}

TEST_CASE("an untidy status line is mended") {
  for (const std::string start :
       {"HTTP/1.1 200 OK\n", "HTTP/1.1  200  OK \r\n", "HTTP/1.1 200\tOK\r\n", "http/1.1 200OK\r\n"}) {
    INFO(start);
    CHECK(read_however_split(Kind::response, start + "\r\n") == "HTTP/1.1 200 OK\r\n\r\n|");
  }
}

TEST_CASE("what cannot begin a message is refused without waiting for more") {
  CHECK(read_however_split(Kind::response, "login: ") == "refused");
  CHECK(read_however_split(Kind::request, "GE(") == "refused");
}

TEST_CASE("any token is a method") {
  for (const std::string method :
       {"LIST", "QUERY", "get", "GETS", "G", "PRI", "SETUP", "CONNECTED", "!#$%&'*+-.^_`|~9"}) {
    const std::string request = method + " / HTTP/1.1\r\nContent-Length: 1\r\n\r\na";
    CHECK(read_however_split(Kind::request, "\r\n" + request) == request + "|");
  }
  for (const std::string method : {"", "A:B", "A\tB", "A\r\nB", "\nGET", "\xc3\xa9"}) {
    CHECK(read_however_split(Kind::request, method + " / HTTP/1.1\r\n\r\n") == "refused");
  }
  CHECK(read_however_split(Kind::request, std::string(17 * kib, 'A')) == "too large");
}

TEST_CASE("an odd request line is refused") {
  for (const std::string start :
       {"GET /\r\n", "GET / HTTP/0.9\r\n", "GET / HTTP/2.0\r\n", "OPTIONS / RTSP/1.0\r\n", "SOURCE / ICE/1.0\r\n",
        "GET  / HTTP/1.1\r\n", "GET /  HTTP/1.1\r\n", "\rGET / HTTP/1.1\r\n", "GET / HTTP/1.1\n",
        "GET /\ta HTTP/1.1\r\n", "GET /\f HTTP/1.1\r\n", "GET /\xc3\xa9 HTTP/1.1\r\n",
        "CONNECT a:1 HTTP/1.1\r\nContent-Length: 1\r\n", "POST / HTTP/1.0\r\nTransfer-Encoding: chunked\r\n"}) {
    INFO(start);
    CHECK(read_however_split(Kind::request, start + "\r\n") == "refused");
  }
}

TEST_CASE("an odd status line is refused") {
  for (const std::string start : {"HTTP/1.1 20 OK\r\n", "HTTP/1.1 0200 OK\r\n", "HTTP/1.1 099 OK\r\n",
                                  "HTTP/1.1 200 OK\rX", "HTTP/1.1 200 O\x01K\r\n", "HTTP/2.0 200 OK\r\n"}) {
    INFO(start);
    CHECK(read_however_split(Kind::response, start + "\r\n") == "refused");
  }
}

TEST_CASE("a message ends where its framing says, and is written afresh") {
  for (const auto& row : Rows{
           {"\r\nGET / HTTP/1.0\r\nA:  1 \t\r\nB:\r\n\r\nnext", "GET / HTTP/1.1\r\nA: 1\r\nB: \r\n\r\n|next"},
           {"PUT / HTTP/1.1\r\ncontent-length: 02\r\n\r\nabnext", "PUT / HTTP/1.1\r\nContent-Length: 2\r\n\r\nab|next"},
           {"GET / HTTP/1.1\r\n" + chunked + "1;x=y\r\na\r\n02\r\nbc\r\n0\r\nT: 1\r\n\r\nnext",
            "GET / HTTP/1.1\r\n" + chunked + "abc|next"},
           {"GET / HTTP/1.1\r\nConnection: x-a, Upgrade\r\nX_A: 1\r\nUpgrade: a\r\nKeep_Alive: 1\r\n\r\n",
            "GET / HTTP/1.1\r\n\r\n|"},
           {"PUT / HTTP/1.1\r\nContent-Length: 3\r\n\r\nab", "incomplete"},
           {"GET / HTTP/1.1\r\nA: " + std::string(16 * kib, 'a') + "\r\n\r\n", "too large"},
           {"HTTP/1.1 200\r\n\r\nall", "HTTP/1.1 200 \r\n\r\nall|"},
           {"HTTP/1.1 304 No\r\nContent-Length: 4\r\n\r\nnext", "HTTP/1.1 304 No\r\nContent-Length: 4\r\n\r\n|next"},
           {"HTTP/1.1 204 No\r\n" + chunked + "next", "HTTP/1.1 204 No\r\n\r\n|next"},
       }) {
    INFO(row.first);
    CHECK(read_however_split(row.first.starts_with("HTTP") ? Kind::response : Kind::request, row.first) == row.second);
  }
}

TEST_CASE("a control character is found wherever it stands") {
  for (int byte = 0; byte < 256; ++byte) {
    for (std::size_t at = 0; at < 20; ++at) {
      std::string text(20, at % 2 == 0 ? ' ' : '~');
      text[at] = static_cast<char>(byte);
      REQUIRE(srt::has_control(text) == ((byte < ' ' && byte != '\t') || byte == 0x7f));
    }
  }
}
