#include "proxy/tls/client_hello.hpp"

#include <doctest/doctest.h>

using namespace srt::tls;
using namespace std::string_literals;

namespace {

using Finding = HelloReader::Finding;

std::string sized(int length_size, const std::string& bytes) {
  std::string out;
  while (length_size-- > 0) out += static_cast<char>(bytes.size() >> (8 * length_size));
  return out + bytes;
}

std::string entry(const std::string& name) { return '\0' + sized(2, name); }
std::string names(const std::string& entries) { return "\0\0"s + sized(2, sized(2, entries)); }
std::string padding(std::size_t size) { return "\0\x15"s + sized(2, std::string(size, '\0')); }

// `tail` is what follows the compression methods.
std::string message(const std::string& tail) {
  return '\1' + sized(3, "\3\3" + std::string(32, 'r') + sized(1, "id") + sized(2, "\x13\1") + "\1\0"s + tail);
}
std::string hello(const std::string& extensions) { return message(sized(2, extensions)); }

std::string records(const std::string& bytes, std::size_t each = 16'384, const std::string& version = "\3\1") {
  std::string out;
  for (std::size_t at = 0; at < bytes.size(); at += each) out += '\x16' + version + sized(2, bytes.substr(at, each));
  return out;
}

Finding read_in_pieces(HelloReader& reader, std::string_view bytes, std::size_t each) {
  Finding finding = Finding::need_more;
  for (std::size_t at = 0; at < bytes.size() && finding == Finding::need_more; at += each) {
    finding = reader.feed(bytes.substr(at, each));
  }
  return finding;
}

}  // namespace

TEST_CASE("a hello gives the same finding however it is read") {
  const auto name = names(entry("a.test"));
  const auto plain = hello(padding(3) + name);
  const auto alert = "\x15\3\1\0\2\1\x5a"s;
  struct Row {
    std::string why, bytes;
    Finding want;
  };
  for (const Row& row : std::initializer_list<Row>{
           {"one record", records(plain), Finding::name},
           {"a record for each byte", records(plain, 1), Finding::name},
           {"a large hello", records(hello(padding(60'000) + name)), Finding::name},
           {"early data over the limit", records(plain) + std::string(70'000, '\x17'), Finding::name},
           {"a low record version", records(plain, 9, "\0\0"s), Finding::name},
           {"a high record version", records(plain, 9, "\xfe\xfd"), Finding::name},
           {"no extensions", records(message("")), Finding::no_name},
           {"other extensions", records(hello(padding(3))), Finding::no_name},
           {"a byte short", records(plain).substr(0, plain.size() + 4), Finding::need_more},
           {"an alert first", alert + records(plain), Finding::malformed},
           {"an alert with an odd version", "\x15\0\0\0\2\1\x5a"s + records(plain), Finding::malformed},
           {"a change of cipher first", "\x14\3\3\0\1\1"s + records(plain), Finding::malformed},
           {"empty data first", "\x17\3\3\0\0"s + records(plain), Finding::malformed},
           {"an empty record first", "\x16\3\1\0\0"s + records(plain), Finding::malformed},
           {"the same with an odd version", "\x16\0\0\0\0"s + records(plain), Finding::malformed},
           {"an alert within", records(plain.substr(0, 9)) + alert + records(plain.substr(9)), Finding::malformed},
           {"another message first", records("\0\0\0\0"s + plain), Finding::malformed},
           {"two hellos in a record", records(hello("") + plain), Finding::malformed},
           {"two extensions", records(hello(name + names(entry("b.test")))), Finding::malformed},
           {"two names", records(hello(names(entry("a.test") + entry("b.test")))), Finding::malformed},
           {"another type of name", records(hello(names('\1' + sized(2, "a.test")))), Finding::malformed},
           {"an empty name", records(hello(names(entry("")))), Finding::malformed},
           {"a name after the list", records(hello("\0\0"s + sized(2, sized(2, entry("a")) + entry("b")))),
            Finding::malformed},
           {"a name after the extensions", records(message(sized(2, "") + name)), Finding::malformed},
           {"an extension cut short", records(hello(name + "\0\x15\0\x09"s)), Finding::malformed},
           {"a body cut short", records('\1' + sized(3, "\3\3")), Finding::malformed},
           {"a length over the limit", records("\1\1\0\0"s), Finding::malformed},
           {"records over the limit", records(hello(padding(12'000) + name), 1), Finding::malformed},
           {"text, from one byte", "G", Finding::not_tls},
           {"a length, from one byte", "\0"s, Finding::not_tls},
           {"a small number, from two", "\x14\0"s, Finding::not_tls},
           {"a length that begins like TLS", "\x16\1\0\1\x85\xa6"s, Finding::not_tls},
       }) {
    for (const std::size_t each : {std::size_t{1}, std::size_t{7}, row.bytes.size()}) {
      INFO(row.why, ", in reads of ", each);
      HelloReader reader;
      CHECK(read_in_pieces(reader, row.bytes, each) == row.want);
      CHECK(reader.server_name() == (row.want == Finding::name ? "a.test" : ""));
      if (each == row.bytes.size()) CHECK(reader.bytes_fed() == row.bytes);
    }
  }
}

TEST_CASE("a server name is given as it was sent") {
  CHECK(parse_server_name(sized(2, entry("A.test\0b."s))) == "A.test\0b."s);
  CHECK_FALSE(parse_server_name(""));
}

TEST_CASE("a hello is for another protocol only if it clearly offers no HTTP") {
  const auto offer = [](const std::string& list) { return "\0\x10"s + sized(2, sized(2, list)); };
  const std::string imap = sized(1, "imap");
  struct Row {
    std::string why, extensions, want;
  };
  for (const Row& row :
       {Row{"no offer", "", ""}, Row{"one", offer(imap), "imap"},
        Row{"the first is named", offer(imap + sized(1, "pop3")), "imap"},
        Row{"HTTP comes last", offer(imap + sized(1, "h2")), ""}, Row{"an old HTTP", offer(sized(1, "http/1.0")), ""},
        Row{"an empty list", offer(""), ""}, Row{"a list that is cut short", offer(imap + "\x09h2"), ""},
        Row{"two lists", offer(sized(1, "h2")) + offer(imap), ""}, Row{"a malformed name", offer(imap) + names(""), ""},
        Row{"unprintable", offer(sized(1, "a\n\xff")), "a??"}}) {
    INFO(row.why);
    HelloReader reader;
    CHECK(read_in_pieces(reader, records(hello(row.extensions), 7), 3) != Finding::need_more);
    CHECK(reader.other_protocol().value_or("") == row.want);
  }
}
