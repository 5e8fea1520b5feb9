#include "launcher/options.hpp"

#include <doctest/doctest.h>

namespace srt::launcher {
namespace {

using Words = std::vector<std::string>;

Result<Options> parse(Words words) {
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  return parse_options({argv.data(), words.size()});
}

TEST_CASE("the command is whatever follows our options") {
  struct Row {
    std::string_view why;
    Words argv, want;
  };
  for (const Row& row : {
           Row{"options end at the first word", {"x", "-d", "ls", "-c", "--version"}, {"ls", "-c", "--version"}},
           Row{"two dashes end them sooner", {"x", "--", "-d", "--"}, {"-d", "--"}},
           Row{"words are bytes", {"x", "a", "", "\xff[a,b]"}, {"a", "", "\xff[a,b]"}},
           Row{"a script is for bash", {"x", "-c", "a; b", "-s", "f"}, {"bash", "-c", "a; b"}},
           Row{"letters may be joined", {"x", "-dsf", "-dc", "--help"}, {"bash", "-c", "--help"}},
           Row{"a label may look like an option", {"x", "--command-id", "--help", "a"}, {"a"}},
           Row{"so may any value after an equals sign", {"x", "--settings=--help", "a"}, {"a"}},
           Row{"proxy is a command like any other", {"srt-launch", "proxy", "-d"}, {"proxy", "-d"}},
       }) {
    INFO(row.why);
    const auto options = parse(row.argv);
    REQUIRE(options);
    CHECK(options->action == Options::Action::launch);
    CHECK(options->words == row.want);
  }
}

TEST_CASE("bad usage is refused by name") {
  constexpr std::string_view no_command = "no command given; put it after the options, as in srt-launch -- ls";
  struct Row {
    Words argv;
    std::string_view want;
  };
  for (const Row& row : {
           Row{{"x"}, no_command},
           Row{{"x", "-c", ""}, no_command},
           Row{{"x", "-c", "a", "b"}, "-c takes one script, but \"b\" follows it; put quotes around the whole script"},
           Row{{"x", "-d", "--settings"}, "--settings needs a value, as in --settings PATH"},
           Row{{"x", "-dq", "a"}, "unknown option -q"},
           Row{{"x", "--=a"}, "unknown option --"},
           Row{{"x", "--novel", "a"}, "unknown option --novel"},
           Row{{"x", "-s", "a", "--settings=b", "c"}, "--settings is given twice; to combine files, use --profile"},
           Row{{"x", "--control-fd", "2", "a"}, "--control-fd needs a descriptor of 3 or more, not \"2\""},
           Row{{"x", "--control-fd=+3", "a"}, "--control-fd needs a descriptor of 3 or more, not \"+3\""},
           Row{{"x", "--control-fd=4294967299"}, "--control-fd needs a descriptor of 3 or more, not \"4294967299\""},
           Row{{"x", "--publish=0"}, "--publish needs PORT or HOSTPORT:PORT, each from 1 to 65535, not \"0\""},
           Row{{"x", "--publish=1:2:3"}, "--publish needs PORT or HOSTPORT:PORT, each from 1 to 65535, not \"1:2:3\""},
           Row{{"x", "--publish=80", "--publish=80:81"}, "--publish names the host's port 80 twice"},
           Row{{"x", "--violations=", "a"}, "--violations needs a file, or - for standard error"},
           Row{{"x", "--proxy-socket=", "a"}, "--proxy-socket needs the path of a socket"},
           Row{{"x", "--proxy-on-demand", "a"}, "--proxy-on-demand needs --proxy-socket"},
           Row{{"x", "--proxy-policy", "a"}, "--proxy-policy needs --proxy-socket"},
           Row{{"x", "--proxy-policy", "--proxy-socket=s", "--control-fd=3", "a"},
               "--proxy-policy leaves no policy for --control-fd to update"},
           Row{{"x", "--command-id=a", "--command-id=b", "c"}, "--command-id is given twice"},
       }) {
    const auto options = parse(row.argv);
    CHECK((options ? "<accepted>" : options.error().message) == row.want);
  }
}

TEST_CASE("under the name srt, proxy takes all later words") {
  const auto options = parse({"/usr/bin/srt", "proxy", "--help"});
  REQUIRE(options);
  CHECK(options->action == Options::Action::proxy);
  CHECK(options->words == Words{"--help"});
}

}  // namespace
}  // namespace srt::launcher
