"""Ordinary git work succeeds in the sandbox, and nothing there chooses what git on the host runs."""

import random
import re

import pytest

IDENTITY = '[user]\nname=a\nemail=a@example.test\n[protocol "file"]\nallow=always\n[init]\ndefaultBranch=main\n'


@pytest.fixture(autouse=True)
def origin(box):
    """A repository in ../other, with a second branch."""
    box.filesystem["broker"] = True
    (box.home / ".gitconfig").write_text(IDENTITY)
    box.adopt(box.home / ".gitconfig")
    box.host("cd ../other; git init -q; echo a > a; ln -s a link; git add .; git commit -qm a; git branch topic")


@pytest.fixture
def clone(box):
    box.host("git clone -q ../other .")


def test_a_clone_into_the_working_directory_is_as_the_hosts_would_be(box):
    box.ok("git clone -q ../other .; git config user.name b; git config --unset user.name")
    box.host("git clone -q ../other ~/outside; git fsck")
    shown = "git config --local -l; ls .git/hooks"
    assert box.host(shown) == box.host(f"cd ~/outside; {shown}")


def test_a_new_repository_at_the_top_level_gets_no_hook_and_no_program(box):
    refused = ["touch .git/hooks/pre-commit", "mv .git/hooks/pre-push.sample .git/hooks/pre-push",
               "git config core.pager x", "git config core.worktree ..", "git remote add x ext::x",
               "echo >> .git/config",
               "mv .git x; echo >> x/config; mv x .git", "echo gitdir: x > .git", "ln -s x .git"]
    assert box.succeeding(["git init", *refused]) == ["git init"]


def test_branches_get_their_upstreams(box, clone):
    box.ok("git checkout -q topic; git checkout -qb new; git push -qu origin new;"
           "git branch -m newer; git branch -D topic",
           allowWrite=[".", "../other"])
    assert box.host("git config --get-regexp '^branch.*merge'").split() == [
        "branch.main.merge", "refs/heads/main", "branch.newer.merge", "refs/heads/new"]


@pytest.mark.parametrize("change", [
    "core.fsmonitor x", "core.hooksPath x", "alias.st '!x'", "include.path x", "remote.origin.url ../x",
    "branch.main.remote ../x", "submodule.a.update '!x'", "submodule.a.url ext::x", "--unset core.bare", "a.b c"])
def test_any_other_change_to_the_configuration_is_refused_and_named(box, clone, change):
    before = box.host("cat .git/config; ls .git")
    result = box.execute(box.argv("--violations", "-", "-c", f"git config {change}"))
    assert result.returncode != 0 and box.host("cat .git/config; ls .git") == before
    assert f"git's {change.removeprefix('--unset ').split()[0].lower()}" in result.stderr


def test_a_lock_that_stays_open_changes_nothing_after_its_review(box, clone):
    box.ok("exec 3> .git/config.lock; cat .git/config >&3; mv .git/config.lock .git/config; echo '[a]b=c' >&3")
    assert "[a]" not in box.host("cat .git/config")


def test_the_hosts_lock_cannot_be_touched(box, clone):
    box.host("cp .git/config .git/config.lock; touch mine")
    attempts = ["echo >> .git/config.lock", "rm .git/config.lock", "mv mine .git/config.lock", "ln .git/config.lock x"]
    assert box.succeeding(attempts) == []


def test_submodules_are_set_up_and_updated(box):
    box.host(f"""git init -q ~/super; cd ~/super; git submodule -q add {box.other} lib/sub; git commit -qm a
        git clone -q . {box.project}""")
    refused = ["touch .git/modules/lib/sub/hooks/post-checkout", "git -C lib/sub config core.pager x"]
    assert box.succeeding(["git submodule update --init", *refused]) == ["git submodule update --init"]
    assert (box.project / "lib/sub/link").is_symlink()
    refused += ["echo gitdir: x > lib/sub/.git", "rm lib/sub/.git", "mv lib x", "ln -s .. .git/modules/x"]
    assert box.succeeding(["git submodule update", *refused]) == ["git submodule update"]


@pytest.mark.parametrize("place", ["wt", ".wt/a"])
def test_worktrees_come_and_go(box, clone, place):
    box.ok(f"git worktree add -q {place} topic; git -C {place} commit -qm b --allow-empty")
    inner = f".git/worktrees/{place.split('/')[-1]}"
    planting = [f"echo x > {inner}/commondir", f"touch {inner}/config.worktree", f"echo > {place}/.git"]
    assert box.succeeding(planting) == []
    box.ok(f"rm {inner}/commondir; echo elsewhere > {inner}/commondir; git -C {place} status")
    box.ok(f"git worktree remove {place}; git worktree add -q {place} topic; git worktree remove {place}")
    assert not (box.project / ".git/worktrees").exists()


@pytest.mark.parametrize("layout, planted", [
    ("git config core.hooksPath .githooks", ".githooks/pre-commit"),
    ("git config core.hooksPath .husky/_", ".husky/pre-commit"),
    ("git config --global core.hooksPath hooks", "hooks/pre-commit"),
    ("ln -s ../../scripts/check .git/hooks/pre-commit", "scripts/check"),
    ("rm -r .git/hooks; ln -s ../hooks .git/hooks", "hooks/pre-commit"),
    ("git config include.path ../shared.cfg", "shared.cfg"),
    ("git config includeIf.onbranch:x.path ../a.cfg; git config -f a.cfg include.path b.cfg", "b.cfg"),
    ("git init -q sub; git -C sub config core.hooksPath h", "sub/h/pre-commit"),
    ("git init -q sub", "sub/.git/hooks/pre-commit"),
    ("git init -q --separate-git-dir store .", "store/hooks/pre-commit"),
    ("true", ".git/commondir"),
    ("true", ".git/config.worktree"),
    ("true", "HEAD"),
], ids=lambda value: value)
@pytest.mark.parametrize("when", ["before", "during"])
def test_what_git_would_run_or_obey_cannot_be_planted(box, clone, layout, planted, when):
    process = box.oracle() if when == "during" else None
    box.host(layout)
    process = process or box.oracle()
    assert not process.works(f"mkdir -p $(dirname {planted}); echo x > {planted}")
    assert not process.works(f"chmod 0 .git; echo x > {planted}")


@pytest.mark.parametrize("directory, root", [("sub", ".."), ("../home/wt", "../../project/.git")])
def test_a_repository_is_found_from_wherever_the_command_starts(box, clone, directory, root):
    box.host("mkdir sub; git worktree add -q ~/wt")
    script = f"""git commit -qm b --allow-empty && echo committed
        touch {box.project}/.git/hooks/x || git config core.pager x || echo guarded"""
    result = box.execute(box.argv("-c", script, allowWrite=[".", root]), cwd=box.project / directory)
    assert result.stdout == "committed\nguarded\n"


def test_another_repository_cannot_give_a_hook_a_harmless_part(box, clone):
    box.ok("""mkdir d; echo 'gitdir: ../.git/hooks' > d/.git
        git init -q b; git -C b config include.path ../../.git/hooks/pre-commit""")
    attempts = ["touch .git/hooks/pre-push", "touch .git/hooks/pre-commit.lock", "ln -s . .git/worktrees",
                "ln -s ../a .git/modules", "mkdir -p .git/modules/a/logs/hooks; touch .git/modules/a/logs/hooks/x"]
    assert box.succeeding(attempts) == []


def test_the_hosts_worktree_comes_back_only_as_it_was(box, clone):
    box.host("git worktree add -q wt topic; git worktree add -q ~/wt")
    before = (box.project / "wt/.git").read_text()
    attempts = ["rm ~/wt/.git", "rm wt/.git; mkdir wt/.git", "echo gitdir: x > x; mv x wt/.git", "ln -s x wt/.git"]
    assert box.succeeding(attempts, allowWrite=[".", "~/wt"]) == []
    (box.project / "wt/.git").write_text(before)
    box.ok("git worktree remove wt; mkdir wt; echo gitdir: x > wt/.git")
    assert (box.project / "wt/.git").read_text() == before


def test_a_submodule_stays_in_its_place_however_deep(box, clone):
    box.host("git submodule -q add ../other b/c/d/lib")
    assert box.succeeding(["mv b/c/d/lib x", "mv b/c x", "rm b/c/d/lib/.git"]) == []


def test_no_directory_at_or_above_the_start_becomes_a_bare_repository(box):
    assert box.succeeding(["touch HEAD", "touch ../HEAD"], allowWrite=[".."]) == []


def test_a_repository_can_be_initialised_again(box, clone):
    before = box.host("cat .git/config; stat -c %a .git/config")
    assert box.succeeding(["git init", "chmod o+w .git/config"]) == ["git init"]
    assert box.host("cat .git/config; stat -c %a .git/config") == before


SPELLINGS = [
    '[branch "a"]\nrebase = x\\\n[core]\npager = y', '[branch "a"]\nrebase = x # \\\n[core]\npager = y',
    '[branch "a"]\nrebase = "x\\"" ; "\npager = y', '[branch "a"]\rrebase\r[core]\rpager = y',
    '[branch "a"]\nrebase = x\r[core]\rpager = y', '[branch "a"] [core] pager = y', "[Branch.A]\r\nRebase\r\n",
    '[branch "a\\"] [core] pager = y #"]\nrebase', '[core.pager]\nrebase', '[branch "a"]\nrebase = x\\\r\npager = y',
    '[branch "a"]\nrebase = "x\n[core]\npager = y"', '[branch  "a" ]\nrebase', '[branch "a"]\nrebase = \\q',
    '[branch "a"]\n\vrebase', '[branch "a"]\nrebase # x', '[branch "a"]\nrebase = x\\', "[branch]\nrebase",
]


def test_a_change_is_accepted_exactly_if_git_reads_only_harmless_keys_in_it(box, clone):
    """This holds our reader of the format to git's."""
    draw = random.Random(1)
    pieces = ['[branch "a"]', "[core]", "rebase", "pager", " = x", '"', "\\", "\n", "\n", "\r", " ", "#", ";", "\\n"]
    texts = SPELLINGS + ['[branch "a"]\nrebase =' + "".join(draw.choices(pieces, k=6)) for _ in range(300)]
    start = (box.project / ".git/config").read_text()
    known = set(box.host("git config --local --name-only -l").split())
    process, accepted = box.oracle(), 0
    for text in texts:
        (box.other / "next").write_text(start + text, newline="")
        listing = box.execute(["git", "config", "-f", box.other / "next", "--name-only", "-l"])
        added = set(listing.stdout.splitlines()) - known
        is_harmless = listing.returncode == 0 and all(re.fullmatch(r"branch\..*\.rebase", key) for key in added)
        was_saved = process.works("cat ../other/next > .git/config.lock; mv .git/config.lock .git/config")
        assert was_saved == is_harmless, text
        (box.project / ".git/config").write_text(start)
        accepted += is_harmless
    assert 30 < accepted < len(texts) - 30


def test_a_repository_that_the_command_makes_further_down_is_its_own(box, clone):
    box.ok("git clone -q ../other dep; git -C dep config a.b c; touch dep/.git/hooks/x; mv dep moved; rm -rf moved")
    box.ok("git init -q --bare ~/bare; git -C ~/bare config a.b c", allowWrite=["~/bare"])
    assert not (box.project / "moved").exists()


def test_hooks_and_configuration_can_be_released(box, clone):
    attempts = ["touch .git/hooks/x", "git config a.b c"]
    assert box.succeeding(attempts, unprotect=[".git/hooks"]) == attempts[:1]
    assert box.succeeding(attempts, unprotect=[".git/config"]) == attempts[1:]


INDEXES = {
    "usual": "true",
    "version 3": "touch later; git add -N later",
    "version 4": "git update-index --index-version 4",
    "sha256": "rm -rf .git; git init -q --object-format=sha256; git add .; git commit -qm key",
    "split": "git update-index --split-index",
    "large": "mkdir many; (cd many; seq -f %0200g 2100 | xargs touch); git add .; git commit -qm many",
}


@pytest.fixture
def secrets(box, clone):
    box.host("mkdir -p secrets docs/private; touch secret secrets/key docs/private/a; git add .; git commit -qm key")


@pytest.mark.parametrize("entry, index", [("secrets/**", "usual"), ("**/secrets", "usual"),
                                          *(("secrets", name) for name in INDEXES)])
def test_what_a_hidden_directory_holds_is_not_committed_as_deleted(box, secrets, entry, index):
    box.host(INDEXES[index])
    script = "ls secrets; echo b > a; git commit -qam a; touch b; git add -A; git commit -qm b"
    assert box.ok(script, denyRead=[entry]) == ""
    assert box.host("git diff --name-only HEAD~2 -- . :^later").split() == ["a", "b"]


@pytest.mark.parametrize("index", ["usual", "version 3", "version 4", "sha256"])
def test_a_hidden_directory_that_git_does_not_track_can_be_entered(box, secrets, index):
    box.host(f"{INDEXES[index]}; mkdir private")
    box.ok("cd private; ls -la", denyRead=["private"])


@pytest.mark.parametrize("content", ["", "DIRC", "DIRC\\0\\0\\0\\4\\377\\377\\377\\377"])
def test_a_damaged_index_is_taken_to_track_everything(box, secrets, content):
    box.host(f"printf '{content}' > .git/index")
    box.ok("ls secrets; ! cd secrets", denyRead=["secrets"])


def test_nothing_hidden_looks_deleted_in_a_mirror_or_a_nested_repository(box, secrets):
    box.host("git clone -q . docs/nested")
    top = {"credentials": {"files": [{"path": "../secret", "mode": "deny"}]}}
    argv = box.argv("-c", "git diff --name-status --diff-filter=D; git -C nested diff --name-status", top=top,
                    denyRead=["nested/secrets"])
    result = box.execute(argv, cwd=box.project / "docs")
    assert (result.returncode, result.stdout) == (0, "")


def test_a_tracked_directory_that_is_only_partly_hidden_draws_a_warning(box, clone):
    box.host("mkdir secrets; echo key | tee secrets/key secrets/public; git add .; git commit -qm key")
    result = box.run("cat secrets/public", denyRead=["secrets"], allowRead=["secrets/public"])
    assert result.stdout == "key\n" and "for deleted" in result.stderr


def test_a_subdirectory_finds_its_repository_in_scratch_space(box, clone):
    box.host("mkdir src")
    argv = box.argv("--profile", "git", "-c", "touch new; git add new; git commit -qm new", scratch=[str(box.root)])
    box.execute(argv, cwd=box.project / "src").check_returncode()
    assert box.host("git log -1 --format=%s; git status --short") == "new\n"


@pytest.mark.parametrize("place", ["../tree", "src"])
def test_a_commit_is_lost_with_the_edits_that_it_records(box, clone, place):
    box.host("mkdir src; git worktree add -q ../tree topic")
    argv = box.argv("--profile", "git", "-c", "touch new; git add new; git commit -qm new", scratch=["."])
    box.execute(argv, cwd=(box.project / place).resolve()).check_returncode()
    assert box.host(f"cd {place}; git log --all --format=%s; git status --short") == "a\n"
