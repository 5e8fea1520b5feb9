#include "launcher/rules/git_review.hpp"

#include <doctest/doctest.h>

namespace srt::launcher {
namespace {

constexpr std::string_view cloned = "[core]\nbare = false\npager = less\n[remote \"origin\"]\nurl = ../a\n";

std::string on_adding(std::string_view text, GitConfigOf whose = GitConfigOf::host) {
  return objection_to_change(cloned, std::string(cloned).append(text), whose).value_or("");
}

TEST_CASE("a harmless key may change to a harmless value") {
  CHECK(on_adding("[branch \"a.b\"]\nremote = origin\nmerge = refs/heads/a\n") == "");
  CHECK(on_adding("[submodule \"a\"]\nurl = https://[::1]/a\nupdate = rebase\n") == "");
  CHECK(on_adding("[branch \"a\"]\nremote = ../b\n") == "git's branch.a.remote");
  CHECK(on_adding("[submodule \"a\"]\nurl = ext::sh\n") == "git's submodule.a.url");
  CHECK(on_adding("[submodule \"a\"]\nupdate = !sh\n") == "git's submodule.a.update");
}

TEST_CASE("any other key stays as it is, and in its place") {
  CHECK(on_adding("[core]\nFsMonitor = x\n") == "git's core.fsmonitor");
  CHECK(on_adding("[branch \"a\"] rebase = true\n[core] pager = less\n") == "git's core.pager");
  CHECK(objection_to_change("[a]\nb\nc\n", "[a]\nb\n", GitConfigOf::host) == "git's a.c");
  CHECK(objection_to_change("[a]\nb=1\nb=2\n", "[a]\nb=2\nb=1\n", GitConfigOf::host) == "git's a.b");
  CHECK(objection_to_change("[a]\nb=1\n", "; new\n[A]\n\tB = \"1\"\n", GitConfigOf::host) == std::nullopt);
  CHECK(on_adding("[unclosed\n") == "git's configuration is malformed");
}

TEST_CASE("a new repository may also get what git sets up") {
  CHECK(on_adding("[remote \"b\"]\nurl = ../b\n") == "git's remote.b.url");
  CHECK(on_adding("[remote \"b\"]\nurl = ../b\n", GitConfigOf::new_repository) == "");
  CHECK(on_adding("[core]\nworktree = ..\n", GitConfigOf::new_repository) == "git's core.worktree");
  CHECK(on_adding("[core]\nworktree = ..\n", GitConfigOf::new_submodule) == "");
}

}  // namespace
}  // namespace srt::launcher
