#include <doctest/doctest.h>

#include "base/format.hpp"
#include "proxy/protocol/http/target.hpp"
#include "proxy/protocol/socks5.hpp"
#include "proxy/protocol/ssh_refusal.hpp"
#include "proxy/upstream/resolver_files.hpp"

using namespace srt;
using namespace std::string_literals;

namespace {

std::string converse(std::string_view bytes, std::size_t piece_size) {
  socks5::Handshake handshake(/*want_login=*/false);
  std::string transcript;
  while (!bytes.empty()) {
    std::string_view piece = bytes.substr(0, piece_size);
    const std::size_t offered = piece.size();
    const socks5::Step step = handshake.feed(piece);
    bytes.remove_prefix(offered - piece.size());
    if (const auto* request = std::get_if<socks5::Request>(&step)) {
      return fmt::format("{}<{} {}>{}", transcript, request->host, request->port, bytes);
    }
    if (const auto* given = std::get_if<socks5::Credentials>(&step)) transcript += given->user + ':' + given->password;
    if (const auto* send = std::get_if<socks5::Send>(&step)) {
      transcript += send->bytes;
      if (send->then_close) return transcript + "<close>";
    }
  }
  return transcript;
}

}  // namespace

TEST_CASE("a SOCKS5 handshake goes the same way however it is split") {
  struct Row {
    std::string why, input, want;
  };
  for (const Row& row : std::initializer_list<Row>{
           {"a name, and early data", "\5\1\0\5\1\0\3\3x.y\1\273hi"s, "\5\0<x.y 443>hi"s},
           {"IPv4", "\5\1\0\5\1\0\1\177\0\0\2\0P"s, "\5\0<127.0.0.2 80>"s},
           {"IPv6", "\5\1\0\5\1\0\4"s + std::string(15, '\0') + "\1\0P"s, "\5\0<::1 80>"s},
           {"no login is asked for", "\5\2\2\0"s, "\5\0"s},
           {"a login, if nothing else is offered", "\5\1\2\1\1u\2pw\5\1\0\3\1x\0P"s, "\5\2u:pw<x 80>"s},
           {"no method in common", "\5\1\1"s, "\5\377<close>"s},
           {"BIND", "\5\1\0\5\2\0\3\1x\0P"s, "\5\0\5\7\0\1\0\0\0\0\0\0<close>"s},
           {"an unknown address type", "\5\1\0\5\1\0\2"s, "\5\0\5\10\0\1\0\0\0\0\0\0<close>"s},
           {"another version later on", "\5\1\0\4\1\0\3\1x\0P"s, "\5\0<close>"s},
       }) {
    INFO(row.why);
    for (const std::size_t size : {1, 3, 100}) CHECK(converse(row.input, size) == row.want);
  }
}

TEST_CASE("an SSH refusal is padded to eight bytes whatever its length") {
  for (std::size_t length = 0; length < 17; ++length) {
    const std::string all = ssh::refusal(std::string(length, 'x'));
    const std::string packet = all.substr(all.find('\n') + 1);
    CHECK(packet.size() % 8 == 0);
    CHECK(packet[4] >= 4);
  }
}

TEST_CASE("an absolute URL names one host, one port and one path") {
  for (const auto& row : std::initializer_list<std::pair<std::string, std::string>>{
           {"http://a.test", "a.test 80 /"},
           {"HTTPS://a.test?q", "a.test 443 /?q"},
           {"http://a.test:/x/../y#z", "a.test 80 /x/../y"},
           {"http://u:p@x@[::1]:81/@b", "::1 81 /@b"},
           {"http://a.test#@b.test/", "a.test 80 /"},
           {"http://a.test\\@b.test/", ""},
           {"http://a.test:99999/", ""},
           {"http:///x", ""},
           {"ftp://a.test/", ""},
           {"/x", ""},
       }) {
    INFO(row.first);
    const auto target = http::parse_absolute_form(row.first);
    CHECK((target ? fmt::format("{} {} {}", target->host, target->port, target->path) : "") == row.second);
  }
}

TEST_CASE("the hosts file gives every address of a name") {
  const HostsTable table = parse_hosts("# x\n10.0.0.1\tA.test b.test. # c.test\r\n::ffff:10.0.0.2 a.test\nbad d.test");
  CHECK(table.at("a.test") == std::vector{*IpAddress::parse("10.0.0.1"), *IpAddress::parse("10.0.0.2")});
  CHECK(table.contains("b.test"));
  CHECK(table.size() == 2);
}

TEST_CASE("resolv.conf gives its servers, and shows whether it may have been cut short") {
  const ResolvConf whole = parse_resolv_conf(
      "#nameserver 10.0.0.9\nnameserver\t10.0.0.1;x\r\nnameserver bad\nnameserver fd00::1%eth0 # y\nsearch a.test");
  CHECK(whole.servers == std::vector<std::string>{"10.0.0.1", "fd00::1%eth0"});
  CHECK(whole.looks_whole);
  for (const char* text : {"", "# Generated\n", "nameserver 10.0.0.1", "nameserver 10.0.0.1\nnameserver 10."}) {
    CHECK_FALSE(parse_resolv_conf(text).looks_whole);
  }
}
