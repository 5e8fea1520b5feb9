#include "launcher/rules/judge.hpp"

#include <doctest/doctest.h>

#include "test/unit/launcher/fake_files.hpp"

namespace srt::launcher {
namespace {

// The working directory /p, which is writable.
struct Project {
  explicit Project(const std::vector<std::string>& tree) : files(tree) { rules.add("/p", Purpose::allow_write, "."); }

  void deny(const std::string& pattern) { rules.add({"/p", pattern, Purpose::deny_write, pattern}); }
  [[nodiscard]] Judge judge() const { return {rules, &protection, files, is_own}; }
  [[nodiscard]] bool allows(Change change, const std::string& path) const {
    return judge().change(change, path).allows();
  }
  [[nodiscard]] bool moves(Kind kind, const std::string& from, const std::string& to) const {
    return judge().rename(kind, from, to, false).allows();
  }

  FakeFiles files;
  PathRules rules;
  Protection protection{.directories = {"/p"}, .depth = 3};
  PathSet own;
  IsOwn is_own = [this](const std::string& path) { return own.contains(path); };
};

TEST_CASE("a refusal names its rule, and says whether the path is outside all grants") {
  Project project({"/p/"});
  project.deny("**/*.key");
  const auto inside = project.judge().change(Change::make_file, "/p/new/a.key").refusals.at(0);
  CHECK((inside.path == "/p/new/a.key" && inside.rule == "**/*.key" && !inside.is_outside_grants));
  CHECK(project.judge().change(Change::make_file, "/q").refusals.at(0).is_outside_grants);
  CHECK(project.allows(Change::make_file, "/p/new/a.keys"));
}

TEST_CASE("a directory moves only if all that it holds may") {
  Project project({"/p/a/b/run.sh", "/p/deploy/x.sh", "/p/c/d"});
  project.deny("deploy/**/*.sh");
  CHECK(!project.moves(Kind::directory, "/p/a", "/p/deploy/a"));
  CHECK(!project.moves(Kind::directory, "/p/deploy", "/p/old"));
  CHECK(project.moves(Kind::directory, "/p/c", "/p/deploy/c"));
}

TEST_CASE("no link takes a name that leads on to a pattern's match") {
  Project project({"/p/"});
  project.deny("**/deploy/*.sh");
  project.deny("conf/*/key");
  for (const char* path : {"/p/deploy", "/p/a/deploy", "/p/conf", "/p/conf/a"})
    CHECK(!project.allows(Change::make_link, path));
  for (const char* path : {"/p/a", "/p/deploy/a", "/p/conf/a/b"}) CHECK(project.allows(Change::make_link, path));
}

TEST_CASE("below the top level, a protected name is the command's if it made it") {
  Project project({"/p/a/.vscode/x", "/p/b/.vscode/x"});
  project.own = {"/p/b/.vscode"};
  CHECK(!project.allows(Change::make_directory, "/p/.VSCode"));
  CHECK(!project.allows(Change::write, "/p/a/.vscode/x"));
  CHECK(project.allows(Change::write, "/p/b/.vscode/x"));
  CHECK(project.judge().change(Change::make_directory, "/p/c/.vscode").tracks_maker);
}

TEST_CASE("a hook stays one whatever else another repository takes it for") {
  Project project({"/p/.git/config", "/p/.git/hooks/"});
  project.rules.add("/p/.git/hooks", Purpose::git_directory, "");
  project.rules.add("/p/.git/hooks/pre-push", Purpose::git_config, "");
  CHECK(!project.allows(Change::make_file, "/p/.git/hooks/pre-commit"));
  CHECK(!project.allows(Change::make_file, "/p/.git/hooks/pre-push.lock"));
  CHECK(!project.judge().rename(Kind::file, "/p/.git/hooks/pre-push.lock", "/p/.git/hooks/pre-push", false).review);
}

TEST_CASE("a submodule's hooks are known whatever its name") {
  const Project project({"/p/.git/modules/a/config", "/p/.git/modules/tools/hooks/config"});
  for (const std::string name : {"a", "new", "a/b", "x/logs", "x/refs", "x/modules", "a/modules/b", "tools/hooks"}) {
    CHECK_MESSAGE(!project.allows(Change::make_file, "/p/.git/modules/" + name + "/hooks/post-checkout"), name);
  }
  for (const std::string path : {"a/refs/heads/config", "a/logs/refs/remotes/o/hooks", "tools/hooks/index"}) {
    CHECK_MESSAGE(project.allows(Change::make_file, "/p/.git/modules/" + path), path);
  }
}

TEST_CASE("the only link on the way to a repository is the one that git tries") {
  const Project project({"/p/.git/config", "/p/.git/modules/a/config"});
  for (const char* path : {"/p/.git/modules", "/p/.git/worktrees", "/p/.git/modules/b", "/p/.git/worktrees/b"}) {
    CHECK_MESSAGE(!project.allows(Change::make_link, path), std::string(path));
  }
  CHECK(project.judge().change(Change::make_link, "/p/.git/modules/a/tAbc123").content == "testing");
  CHECK(!project.judge().arrival(Kind::link, "/p/.git/modules/a/tAbc123").allows());
}

}  // namespace
}  // namespace srt::launcher
