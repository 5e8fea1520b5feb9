"""Scratch space starts as the host has it, takes writes, and loses them at exit."""

import json
import os
import socket

import pytest
from support import isolation
from support.commands import ask
from support.waiting import wait_until


@pytest.fixture
def cache(box):
    box.host("mkdir -p ~/cache/sub; echo old > ~/cache/file; echo deep > ~/cache/sub/file")
    box.filesystem["scratch"] = ["~/cache"]
    return box.home / "cache"


def tree(directory):
    return {str(path.relative_to(directory)): path.is_file() and path.read_text() for path in directory.rglob("*")}


def test_changes_last_until_exit_and_never_reach_the_host(box, cache, any_enforcer):
    before = tree(box.home)
    script = """cd ~/cache; cat file; echo new >> file; cat file; rm -r sub; mkdir sub; ls sub; ln -s file link
                cp /bin/true program; ./program; chmod 600 file; mv file moved; ls"""
    assert box.ok(script).split() == ["old", "old", "new", "link", "moved", "program", "sub"]
    assert tree(box.home) == before and box.ok("cat ~/cache/file") == "old\n"


def test_an_absent_path_starts_empty_and_never_appears_on_the_host(box, any_enforcer):
    sandbox = box.oracle(scratch=["~/a/b/c", "~/d"])
    assert sandbox.works("echo x > ~/a/b/c/file && echo y > ~/d/file") and not sandbox.works("touch ~/a/b/other")
    assert not [path for path in box.home.iterdir()]


def test_a_single_file(box, cache):
    assert box.ok("echo new >> ~/cache/file; cat ~/cache/file", scratch=["~/cache/file"]) == "old\nnew\n"
    assert (cache / "file").read_text() == "old\n"


def test_the_size_is_limited(box, cache):
    fill = "head -c {}M /dev/zero > ~/cache/big"
    assert box.succeeding([fill.format(1), fill.format(3)], scratchBytes=2 << 20) == [fill.format(1)]


def test_the_project_in_scratch_space_keeps_its_writes_and_its_protection(box, any_enforcer):
    box.host("git init -q; mkdir -p ../other/dir")
    marker = f"/tmp/{box.root.name}-marker"
    allowed = ["echo kept > file", f"touch {marker}", "touch ../other/lost", "test $TMPDIR = /tmp"]
    refused = ["touch .git/hooks/pre-commit", "echo x > .bashrc", "mv .git moved"]
    assert box.succeeding(allowed + refused, scratch=["/tmp"]) == allowed
    assert (box.project / "file").exists() and not os.path.exists(marker) and not (box.other / "lost").exists()


def test_the_project_cannot_be_moved_out_from_under_its_rules(box):
    box.host("git init -q")
    rename = f'python3 -c \'import os; os.rename("{box.root}", "{box.root}-moved")\''
    assert box.succeeding([rename], scratch=["/tmp"]) == []


def test_scratch_space_in_the_project(box, any_enforcer):
    box.host("mkdir -p a/out; echo old > a/out/file")
    allowed = ["echo new > a/out/file", "touch absent/file", "touch a/kept"]
    rename = 'python3 -c \'import os; os.rename("a", "b")\''
    assert box.succeeding([*allowed, rename], scratch=["a/out", "absent"]) == allowed
    assert tree(box.project) == {"a": False, "a/kept": "", "a/out": False, "a/out/file": "old\n"}


def test_the_users_entry_wins_over_allow_write_but_a_shipped_one_does_not(box):
    box.launch("--profile", "git", "--scratch", ".", "touch", "lost").check_returncode()
    (box.other / "p.json").write_text(json.dumps({"filesystem": {"scratch": ["."]}}))
    box.launch("--profile", f"git,{box.other}/p.json", "touch", "lost").check_returncode()
    assert os.listdir(box.project) == []
    box.host("mkdir ~/.cache")
    box.execute(box.argv("--profile", "python", "touch", "kept"), cwd=box.home / ".cache").check_returncode()
    assert os.listdir(box.home / ".cache") == ["kept"]


def test_a_read_deny_holds_inside(box, cache, any_enforcer):
    box.host("echo key > ~/cache/a.pem")
    sandbox = box.oracle(denyRead=["~/cache/file", "~/cache/sub", "~/cache/later/token", "~/cache/*.pem"])
    box.host("cd ~/cache; mkdir later; echo key > later/token; echo key > new; mv new file")
    for name in "file", "sub/file", "later/token", "a.pem":
        assert not sandbox.works(f"grep . ~/cache/{name}"), name
        assert not sandbox.works(f"cd ~/cache; (ln {name} copy || mv {name} copy) && grep . copy"), name


def test_a_new_match_is_hidden_even_if_the_overlay_knew_it_as_absent(box, cache):
    sandbox = box.oracle(denyRead=["~/cache/**/*.pem"])
    assert not sandbox.works("test -e ~/cache/b.pem || test -e ~/cache/new/c.pem")
    box.host("cd ~/cache; echo key > b.pem; mkdir new; echo key > new/c.pem")
    wait_until(lambda: sandbox.works("test -e ~/cache/b.pem -a -e ~/cache/new/c.pem"))
    assert not sandbox.works("grep key ~/cache/b.pem ~/cache/new/c.pem -sq")


def test_it_reopens_nothing_in_a_hidden_tree(box, cache):
    assert box.ok("touch ~/cache/own; ls ~/cache", denyRead=["~"]) == "own\n"


def test_a_denied_file_is_absent_and_stops_no_tool(box, cache, any_enforcer):
    assert box.ok("ls ~/cache; test ! -e ~/cache/file", denyRead=["~/cache/file"]) == "sub\n"


def test_a_file_that_is_denied_both_ways_cannot_be_made(box, cache, any_enforcer):
    denied = ["~/cache/file"]
    assert box.run("echo new > ~/cache/file && echo made", denyRead=denied, denyWrite=denied).stdout == ""


def test_a_file_that_is_reopened_starts_as_it_is(box, cache):
    rules = {"denyRead": ["~"], "allowRead": ["~/cache/file"], "scratch": ["~/cache/file"]}
    assert box.ok("cat ~/cache/file", **rules) == (cache / "file").read_text()


def test_a_write_deny_and_a_mask_hold_inside(box, cache):
    top = {"credentials": {"allowPlaintextInject": True, "files": [{"path": "~/cache/sub/file", "mode": "mask"}]}}
    script = "echo x > ~/cache/file || cat ~/cache/sub/file"
    shown = box.run(script, denyWrite=["~/cache/file"], top=top, network={"allowedDomains": ["a.test"]}).stdout
    assert shown.startswith("fake_value_")


def test_a_directory_that_has_a_mount_below_it(box, cache, any_enforcer):
    box.host("mkdir ~/cache/sub/mounted; echo inner > ../other/file; ln -s file ~/cache/link; echo key > ~/cache/key")
    with isolation.replaced(cache / "sub/mounted", box.other):
        script = "cd ~/cache; echo more >> sub/mounted/file; touch new; cat link sub/file sub/mounted/file; ! cat key"
        assert box.ok(script, denyRead=["~/cache/key"]).split() == ["old", "deep", "inner", "more"]
    assert tree(box.other) == {"file": "inner\n"} and not (cache / "new").exists()


def test_an_allowed_socket_stays_in_reach(box, cache, keep):
    server = keep(socket.socket(socket.AF_UNIX))
    server.bind(str(cache / "socket"))
    server.listen()
    box.adopt(cache / "socket")
    connect = f"import socket; socket.socket(socket.AF_UNIX).connect('{cache}/socket')"
    box.python(connect, network={"allowUnixSockets": ["~/cache/socket"], "allowAllUnixSockets": True})
    assert server.accept()


def test_a_write_that_would_be_lost_stops_the_launch(box, cache):
    result = box.run("true", allowWrite=["~/cache/result"])
    assert result.returncode == 1 and "would be lost with scratch ~/cache" in result.stderr
    box.ok("echo kept > ~/cache/result/file", allowWrite=["~/cache/result"], create=["~/cache/result"])
    assert (cache / "result/file").read_text() == "kept\n"


def test_two_sandboxes_do_not_see_each_others(box, cache):
    first = box.start("echo mine > ~/cache/file; echo up; read; cat ~/cache/file")
    assert box.ok("cat ~/cache/file") == "old\n" and ask(first) == "mine"


@pytest.mark.parametrize(
    "entry, message",
    [("~/*", "cannot be a pattern"), ("/", "has no effect"), ("a/b", "would have to be made on the host")],
)
def test_an_entry_that_cannot_hold_is_named(box, entry, message):
    assert message in box.run("true", scratch=[entry]).stderr


def test_the_sandbox_ends_if_the_host_removes_its_scratch_space(box, any_enforcer):
    box.host("mkdir modules")
    sandbox = box.start("echo up; read -r", scratch=["modules"])
    box.host("rmdir modules")
    assert sandbox.wait(30) != 0


def test_a_write_deny_in_scratch_space_reopens_nothing_that_is_hidden(box, cache, any_enforcer):
    assert box.succeeding(["grep old ~/cache/file"], denyRead=["~"], denyWrite=["~/cache/file"]) == []


def test_nothing_is_created_through_a_link_that_a_command_could_have_made(box):
    (box.project / "out").symlink_to(box.other)
    result = box.run("true", create=["out/cache"])
    assert "passes through a link" in result.stderr and not (box.other / "cache").exists()
