"""Without the broker, an absent name needs a stand-in. These tests show what that means for the host."""

import errno
import os
import platform
import shlex
import stat

import pytest
from support import isolation
from support.git import GIT
from support.waiting import wait_until

pytestmark = pytest.mark.usefixtures("mounts_alone")


@pytest.mark.parametrize("at_home", [False, True])
def test_a_later_launch_clears_what_a_power_cut_left(box, at_home):
    box.host("git init -q --template=; touch mine")
    if at_home:
        box.env["HOME"] = str(box.project)
    before = sorted(box.project.rglob("*"))
    process = box.start("echo up; read", denyWrite=["absent"])
    box.host("cp -a . ../other/disk")
    process.communicate("\n")
    box.host("cp -a ../other/disk/. .")
    assert sorted(box.project.rglob("*")) != before
    assert box.ok("echo x > .bashrc || echo guarded") == "guarded\n"
    assert sorted(box.project.rglob("*")) == before


def test_git_on_the_host_is_quiet_during_a_run(box):
    box.host(f"git init -q; echo 1 > a; git add -A; {GIT} commit -qm first; git clone -q --bare . ../other/origin")
    box.start("echo up; read")
    work = (f"echo 2 > a; touch b; git status; git diff; {GIT} stash -u; git stash pop; git add -A; {GIT} commit -m b; "
            "git checkout -qb topic; git reset --hard; git clean -fdx; git log -p; git grep 2; git gc -q")
    result = box.execute([*box.prefix, "bash", "-ec", work])
    assert (result.returncode, result.stderr) == (0, "")
    assert box.host("git ls-files") == "a\nb\n"


def test_one_users_launch_does_not_break_anothers_temporary_directory(box):
    """In a /tmp of its own, so that there is no /tmp/claude at first."""
    ordinary = " ".join(isolation.as_ordinary_user())
    launch = "/tmp/srt-launch -c 'echo $TMPDIR; rm $(mktemp)'"
    turns = [launch, f"{ordinary} {launch}"] if box.uid == 0 else [f"{ordinary} {launch}", launch]
    script = f"cd {box.bin}; mount -t tmpfs none /tmp; cp srt-* /tmp; cd /usr; export HOME=/usr; {'; '.join(turns)}"
    result = box.execute(["unshare", "--mount", "sh", "-ec", script])
    assert (result.stdout, result.stderr) == ("/tmp/claude\n" * 2, "")


@pytest.mark.parametrize("extent", [pytest.param("0, 0", id="whole"), pytest.param("1, 0x73727402", id="our byte")])
def test_a_lock_on_the_directory_stops_neither_a_launch_nor_the_guards(box, extent):
    box.host("mkdir sub; touch sub/file")
    lock = f"[fcntl.lockf(os.open(name, 0), fcntl.LOCK_SH, {extent}) for name in ('.', 'sub')]"
    box.start(f'python3 -uc "import fcntl, os; {lock}; print(\'up\'); input()"', denyWrite=["sub/file"])
    assert box.ok("echo x > .bashrc || echo guarded") == "guarded\n"
    box.host("rm sub/file")
    wait_until((box.project / "sub/file").is_socket)


@pytest.mark.parametrize("rules", [{}, {"denyWrite": ["mine", ".mine"]}])
def test_the_users_own_sticky_files_stay(box, rules):
    box.host("mkdir -m 1700 mine; touch .mine; chmod 1600 .mine")
    box.ok("true", **rules)
    assert sorted(os.listdir(box.project)) == [".mine", "mine"]


def test_names_are_guarded_where_the_file_system_has_no_sockets(box):
    mknodat = {"x86_64": 259, "aarch64": 33}[platform.machine()]
    box.refuse_calls([mknodat], errno.EPERM, third_argument=stat.S_IFSOCK | stat.S_ISVTX)
    script = "test -d .bashrc; for name in .bashrc absent; do rmdir $name || touch $name/x || echo guarded; done"
    assert box.ok(script, denyWrite=["absent"], denyRead=["absent"]) == "guarded\n" * 2
    assert os.listdir(box.project) == []


def test_git_does_not_list_the_stand_ins(box):
    box.host(f"git init -q --template=; touch first; git add -A; {GIT} commit -qm first")
    result = box.run(f"touch a; git status -s; {GIT} stash -qu; git stash pop >/dev/null; "
                     "git add -A; git status -s; touch .git/hooks/x 2>&- || echo guarded")
    assert result.stdout == "?? a\nA  a\nguarded\n"
    box.start("echo up; read")
    assert box.host("git add -A; git status -s") == "A  a\n"


def test_a_sandbox_that_ends_does_not_weaken_another(box):
    first = box.start("echo up; read")
    second = box.start("echo up; read; echo x > .bashrc || echo guarded")
    first.communicate("\n")
    assert second.communicate("\n")[0] == "guarded\n"
    assert os.listdir(box.project) == []


def test_stand_ins_in_the_home_directory_are_harmless_to_the_host(box):
    box.env["HOME"] = str(box.project)
    box.host("echo 'echo profile' > .profile")
    process = box.start("echo up; read")
    assert box.host("bash -lc true; git config --global user.name kept").endswith("profile\n")
    assert box.ok("echo another") == "another\n"
    process.communicate("\n")
    assert sorted(os.listdir(box.project)) == [".gitconfig", ".profile"]


def test_overlapping_launches_all_stay_guarded(box):
    launch = shlex.join(box.argv("-c", "sleep 0.0$((RANDOM % 3)); ! touch .bashrc 2>&-"))
    result = box.execute(["bash", "-c", f"seq 60 | xargs -P6 -I@ {launch}"])
    assert (result.returncode, result.stderr, os.listdir(box.project)) == (0, "", [])


def test_that_of_a_directory_is_a_directory(box):
    box.start("echo up; read")
    assert [(box.project / name).is_dir() for name in (".claude", ".vscode", ".mcp.json")] == [True, True, False]


def test_the_launch_names_the_rules_that_it_cannot_hold(box):
    box.host("git init -q; mkdir ../other/a.d")
    result = box.run("touch ../other/a.d/x", allowWrite=[".", "../other/*.d", "../absent"], denyWrite=["**/*.key"])
    assert result.returncode == 0
    for words in "filesystem.broker is false", "../other/*.d", "../absent", "**/*.key", ".git/commondir":
        assert words in result.stderr
