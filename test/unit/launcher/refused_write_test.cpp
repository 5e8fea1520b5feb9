#include "launcher/refused_write.hpp"

#include <doctest/doctest.h>

#include "fake_files.hpp"

namespace srt::launcher {
namespace {

TEST_CASE("a change is foretold as refused only if the sandbox is what stops it") {
  const FakeFiles files({"/etc/file", "/etc/in -> /p/file", "/p/file", "/p/out -> /etc/file", "/p/a/kept", "/p/.idea",
                         "/p/secret/", "/dev/null", "/dev/shm/", "/proc/1/"});
  const FilePlan plan{.regions = {{"/", Access::read_only, true},
                                  {"/p", Access::writable, true},
                                  {"/p/.idea", Access::read_only, false},
                                  {"/p/a/kept", Access::read_only, false},
                                  {"/p/secret", Access::hidden, true}},
                      .pins = {"/p/a"},
                      .stand_ins = {{"/p/.idea", StandIn::Shape::socket}}};
  struct Row {
    std::string_view why;
    WriteAttempt attempt;
    std::string_view refused;
  };
  using enum Change;
  for (const Row& row : {
           Row{"a writable tree", {write_or_create, "/p/new", true}, ""},
           Row{"the path is folded", {write_or_create, "/p/.././etc//new", true}, "/etc/new"},
           Row{"a link that leads out", {write, "/p/out", true}, "/etc/file"},
           Row{"the link itself", {remove, "/p/out"}, ""},
           Row{"a link that leads in", {write, "/etc/in", true}, ""},
           Row{"that link itself", {remove, "/etc/in"}, "/etc/in"},
           Row{"mkdir -p passes what exists", {create, "/etc/"}, ""},
           Row{"and the root", {create, "/"}, ""},
           Row{"rm -f finds nothing", {remove, "/etc/absent"}, ""},
           Row{"a denied file", {alter, "/p/a/kept", true}, "/p/a/kept"},
           Row{"a stand-in counts as absent", {create, "/p/.idea"}, "/p/.idea"},
           Row{"and so does what would be in it", {create, "/p/.idea/x"}, "/p/.idea/x"},
           Row{"a hidden file may exist", {write, "/p/secret/key", true}, "/p/secret/key"},
           Row{"a pin stays", {remove, "/p/a"}, "/p/a"},
           Row{"but can be changed", {alter, "/p/a", true}, ""},
           Row{"a writable root stays", {replace, "/p"}, "/p"},
           Row{"devices take writes", {write_or_create, "/dev/null", true}, ""},
           Row{"so does shared memory", {create, "/dev/shm/x"}, ""},
           Row{"the rest of /dev does not", {create, "/dev/x"}, "/dev/x"},
           Row{"no rule covers /proc", {write_or_create, "/proc/1/comm", true}, ""},
       }) {
    INFO(row.why);
    CHECK(judge_write(row.attempt, plan, files).value_or(RefusedWrite()).path == row.refused);
  }
}

}  // namespace
}  // namespace srt::launcher
