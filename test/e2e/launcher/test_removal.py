"""Without the broker, a write-denied name that the host removes during a run gets a stand-in."""

import os
import signal

import pytest
from support.commands import ask
from support.git import GIT
from support.waiting import PATIENCE, wait_until

pytestmark = pytest.mark.usefixtures("mounts_alone")


def remove_at_once(box, process, script):
    """On a busy machine, a removal could otherwise take so long that a stand-in came in the middle of it."""
    os.killpg(process.pid, signal.SIGSTOP)
    box.host(script)
    os.killpg(process.pid, signal.SIGCONT)


@pytest.mark.parametrize("removed", [".bashrc", "a/b/file", "a"])
@pytest.mark.parametrize("rule", ["denyWrite", "denyRead"])
@pytest.mark.parametrize("killed", [False, True])
def test_a_removed_name_cannot_be_created_and_leaves_no_trace(box, removed, rule, killed):
    box.host("mkdir -p a/b; touch a/b/file")
    process = box.start(f"echo up; read; while test -w {removed}; do :; done; rm -rf {removed} || echo guarded; read",
                        **{rule: ["a/b/file"]})
    remove_at_once(box, process, f"rm -r {removed}")
    wait_until((box.project / removed).exists)
    assert ask(process) == "guarded"
    if killed:
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate("\n", PATIENCE)
    wait_until(lambda: not (box.project / removed).exists())


@pytest.mark.parametrize("removed", [".mcp.json", "sub", "link"])
def test_git_overlooks_what_takes_the_place(box, removed):
    box.host("git init -q; git init -q sub; touch .mcp.json target; ln -s target link")
    process = box.start(f"echo up; read; while test -w {removed}; do :; done; rm {removed} || echo guarded",
                        denyWrite=["link"])
    remove_at_once(box, process, f"rm -rf {removed}")
    wait_until((box.project / removed).is_dir if removed == "sub" else (box.project / removed).is_socket)
    assert removed not in box.host("git status --porcelain")
    assert (process.communicate("\n", PATIENCE)[0], process.returncode) == ("guarded\n", 0)
    assert not (box.project / removed).exists()


@pytest.mark.parametrize("removed, test", [(".bashrc", "is_file"), (".claude", "is_dir")])
@pytest.mark.parametrize("denied", [[], [{"name": "HOME", "mode": "deny"}]], ids=["with HOME", "without"])
def test_in_the_home_directory_a_name_keeps_its_kind(box, removed, test, denied):
    box.env["HOME"] = str(box.project)
    box.host("mkdir -p .claude/commands; touch .bashrc")
    process = box.start(f"echo up; read; while test -w {removed}; do :; done; echo guarded",
                        top={"credentials": {"envVars": denied}})
    remove_at_once(box, process, f"rm -r {removed}")
    wait_until(getattr(box.project / removed, test))
    assert process.communicate("\n", PATIENCE)[0] == "guarded\n"
    assert not (box.project / removed).exists()


@pytest.mark.parametrize("change, removed", [("git worktree remove ../other/a", "worktrees"),
                                             ("rm .git/commondir", "commondir")])
def test_git_on_the_host_works_on_after_a_removal_in_its_directory(box, change, removed):
    box.host(f"""git init -q; {GIT} commit -qm first --allow-empty
        git worktree add -q ../other/a; echo . > .git/commondir""")
    process = box.start("echo up; read")
    remove_at_once(box, process, change)
    wait_until(lambda: (box.project / ".git" / removed).exists() and (box.project / ".git/commondir").read_text())
    box.host("git status; git worktree add -q ../other/b")
    process.communicate("\n", PATIENCE)
    assert (process.returncode, (box.project / ".git/commondir").exists()) == (0, removed != "commondir")
