#include "policy/host.hpp"

#include <doctest/doctest.h>

#include "policy/host_pattern.hpp"

using namespace srt;
using namespace std::string_literals;

TEST_CASE("every spelling of a host parses to the same text, and the rest are refused") {
  struct Row {
    std::string why, input, want;
  };
  for (const Row& row : std::initializer_list<Row>{
           {"case is folded", "API.Example.com", "api.example.com"},
           {"the root dot is dropped", "example.com.", "example.com"},
           {"underscores occur in real names", "_a.b_c.test", "_a.b_c.test"},
           {"a label may start with digits", "1password.com", "1password.com"},
           {"short IPv4", "127.1", "127.0.0.1"},
           {"IPv4 as one number", "2130706433", "127.0.0.1"},
           {"hexadecimal", "0X7f.0.0.0x1", "127.0.0.1"},
           {"octal", "0177.0.0.01", "127.0.0.1"},
           {"IPv4 with a root dot", "127.0.0.1.", "127.0.0.1"},
           {"IPv6 is compressed", "2001:DB8:0:0:0:0:0:1", "2001:db8::1"},
           {"the first longest run goes", "1:0:0:2:0:0:3:4", "1::2:0:0:3:4"},
           {"one zero stays", "1:0:2:3:4:5:6:7", "1:0:2:3:4:5:6:7"},
           {"zeros at the end", "1:0:0:0:0:0:0:0", "1::"},
           {"all zeros", "0::0", "::"},
           {"no dotted quad in IPv6", "::1.2.3.4", "::102:304"},
           {"mapped is IPv4", "::ffff:7f00:2", "127.0.0.2"},
           {"255 bytes", std::string(255, 'a'), std::string(255, 'a')},
           {"256 bytes", std::string(256, 'a'), ""},
           {"empty", "", ""},
           {"only a dot", ".", ""},
           {"two root dots", "example.com..", ""},
           {"an empty first label", ".example.com", ""},
           {"NUL", "a\0.example.com"s, ""},
           {"NUL after an address", "::1\0x"s, ""},
           {"a space", "a b.test", ""},
           {"an escape", "%61.test", ""},
           {"not ASCII", "bücher.test", ""},
           {"a zone", "::1%lo", ""},
           {"an octet too large", "256.1.1.1", ""},
           {"a last part too large", "1.2.65536", ""},
           {"over 32 bits", "4294967296", ""},
           {"five parts", "1.2.3.4.5", ""},
           {"a name that ends in a number", "a.1", ""},
           {"bad octal", "08.0.0.1", ""},
       }) {
    INFO(row.why);
    const auto host = Host::parse(row.input);
    CHECK((host ? host->text() : "") == row.want);
  }
}

TEST_CASE("each list takes its own forms of entry") {
  using enum HostPattern::Form;
  struct Row {
    std::string text;
    HostPattern::Form form;
    bool valid;
  };
  for (const Row& row : std::initializer_list<Row>{{"localhost", host, true},
                                                   {"intranet", host_port, true},
                                                   {"a.test.", host_port, false},
                                                   {".a.test", host_port, false},
                                                   {"*.a.test", host, true},
                                                   {"*.test", denied, false},
                                                   {"a.*.test", denied, false},
                                                   {"a.*.test", denied_glob, true},
                                                   {"*", host_port, false},
                                                   {"*:22", denied, true},
                                                   {"a.test:443", host, false},
                                                   {"a.test:443", host_port, true},
                                                   {"a.test:0", host_port, false},
                                                   {"a.test:080", host_port, false},
                                                   {"a.test:65536", host_port, false},
                                                   {"a.test:", host_port, false},
                                                   {"::1", host, true},
                                                   {"::1", host_port, false},
                                                   {"[::1]", host, false},
                                                   {"[::1]:80", host_port, true},
                                                   {"[a.test]", host_port, false},
                                                   {"[::1%lo]", host_port, true},
                                                   {"https://a.test", denied, false},
                                                   {"", denied_glob, false},
                                                   {"*a b.test", denied_glob, false}}) {
    INFO(row.text);
    CHECK(HostPattern::parse(row.text, row.form).has_value() == row.valid);
  }
}
