"""What the host replaces during a run is guarded again."""

import os
import time

import pytest
from support.waiting import PATIENCE, wait_until

SETUP = "git init -q; mkdir -p a/b vault ../other/keys; echo old | tee file a/b/file vault/s ../other/keys/s"


def becomes_refused(process, attempt):
    wait_until(lambda: not process.works(attempt))


def is_pinned(name):
    """Renaming a directory onto a full one fails harmlessly either way, but the kernel looks for a pin first."""
    return f"mkdir -p full/x; LC_ALL=C mv -T {name} full 2>&1 | grep -q busy"


@pytest.mark.parametrize("rules, change, attempt", [
    pytest.param({}, "git config a.b c", "test -w .git/config", id="renamed over"),
    pytest.param({"denyWrite": ["file"]}, "mv file file~; echo new > file", "test -w file", id="renamed away"),
    pytest.param({"denyWrite": ["file"]}, "rm file; echo new > file", "test -w file", id="removed first"),
    pytest.param({"denyWrite": ["vault"]}, "rm -r vault; mkdir -p vault", "test -w vault", id="directory"),
    pytest.param({"denyWrite": ["a/b/file"]}, "cp -r a n; mv a o; mv -T n a", "test -w a/b/file", id="ancestor"),
    pytest.param({"denyWrite": ["file"]}, "mkfifo n; mv n file", ": <> file", id="fifo"),
    pytest.param({}, "echo new > n; mv n .bashrc", "test -w .bashrc", id="stand-in"),
    pytest.param({"denyRead": ["file"]}, "sed -i s/old/new/ file", "cat file", id="hidden file"),
    pytest.param({"denyRead": ["file"]}, "rm file; sleep 0.2; echo new > n; mv n file", "cat file",
                 id="back much later"),
    pytest.param({"denyRead": ["file"]}, "mkdir n; touch n/s; rm file; mv -T n file", "cat file/s", id="new kind"),
    pytest.param({"denyRead": ["vault"]}, "rm -r vault; mkdir -p vault; touch vault/s", "cat vault/s",
                 id="hidden tree"),
    pytest.param({"denyRead": ["../other/keys/s"]}, "cd ../other; rm -r keys; mkdir keys; touch keys/s",
                 "cat ../other/keys/s", id="in a read-only tree"),
    pytest.param({"denyRead": ["../other", "../other/keys/s"], "allowRead": ["../other/keys"]},
                 "sed -i s/old/new/ ../other/keys/s", "cat ../other/keys/s", id="in a reopened tree"),
])
def test_a_replaced_path_is_guarded_again(box, any_enforcer, rules, change, attempt):
    box.host(SETUP)
    process = box.oracle(**rules)
    box.host(f"({change}); {attempt}")
    becomes_refused(process, attempt)
    assert process.works("touch ordinary")


def test_the_new_content_shows_however_often_it_changes(box, any_enforcer):
    box.host(SETUP)
    process = box.oracle()
    box.host("for n in $(seq 100); do git config a.b $n; done")
    becomes_refused(process, "test -w .git/config")
    assert process.works('test "$(git config a.b)" = 100')


def test_a_replaced_directory_is_pinned_again(box, mounts_alone):
    box.host(f"{SETUP}; ! ({is_pinned('a')})")
    process = box.oracle(denyWrite=["a/b/file"])
    box.host("cp -r a n; mv a o; mv -T n a")
    wait_until(lambda: process.works(f"{is_pinned('a')} && {is_pinned('a/b')}"))
    assert process.works("touch a/b/f && ln a/b/f f"), "a pin is no boundary between file systems"


@pytest.mark.parametrize("obstacle", ["chmod 111 ../other", "ulimit -n 40", "ulimit -i 0"])
def test_guards_return_where_the_kernel_cannot_say_what_changed(box, obstacle):
    box.host("cd ../other; for n in $(seq 50); do mkdir $n; echo old > $n/s; done")
    process = box.oracle("bash", "-c", f'{obstacle}; exec "$@"', "-", allowWrite=["../other"],
                         denyRead=[f"../other/{number}/s" for number in range(1, 51)])
    box.host("sed -i s/old/new/ ../other/9/s")
    becomes_refused(process, "cat ../other/9/s")


def test_the_command_keeps_the_callers_descriptor_limit(box):
    assert box.execute(["bash", "-c", 'ulimit -Sn 99; exec "$@"', "-", *box.argv("-c", "ulimit -n")]).stdout == "99\n"


@pytest.mark.parametrize("change", [
    "ln -sf a/b/file file", "ln -sfn vault link", "rm link; touch link", "mv a o; ln -sT o a",
])
def test_the_sandbox_ends_when_a_guarded_path_leads_elsewhere(box, mounts_alone, change):
    box.host(f"{SETUP}; touch target; ln -s target link")
    process = box.oracle(denyWrite=["file", "link", "a/b/file"])
    box.host(change)
    assert process.wait(PATIENCE) == 1
    assert "its rules no longer hold" in process.stderr.read()


@pytest.mark.parametrize("rules, change, ends", [
    ({"denyRead": ["~", "~/a/b/**/*.key"]}, "mv a/b a/moved", True),
    ({"denyRead": ["~", "~/a/b/file"]}, "mv a moved; mkdir -p a/b", True),
    ({"denyRead": ["~"], "denyWrite": ["~/a/b/file"], "broker": False}, "mv a/b a/moved", True),
    ({"denyRead": ["~", "~/a/b/**/*.key"]}, "rm -r a; mkdir -p a/b", False),
    ({"denyRead": ["~"], "denyWrite": ["~/a/b/file"]}, "mv a/b a/moved", False),
])
def test_the_sandbox_ends_when_the_host_moves_an_island_that_needs_the_watch(box, rules, change, ends):
    """It stays in the sandbox under its old name, where a file that the host then made would not be hidden."""
    box.host("mkdir -p ~/a/b; touch ~/a/b/file")
    process = box.oracle(allowWrite=[".", "~/a/b"], **rules)
    box.host(f"cd; {change}")
    if ends:
        assert process.wait(PATIENCE) == 1 and f"the host moved {box.home}/a/b," in process.stderr.read()
    else:
        time.sleep(0.2)
        assert process.works("true") and not process.works("touch ~/a/b/file")


@pytest.mark.parametrize("hidden, shown, ends", [("~", ["~/a/b"], True), ("~/a/absent", [], True), ("~", [], False)],
                         ids=["in a hidden tree", "in a mirror", "empty at first"])
def test_so_it_does_for_scratch_space_that_shows_the_hosts_files(box, hidden, shown, ends):
    box.host("mkdir -p ~/a/b")
    process = box.oracle(denyRead=[hidden, "~/a/b/**/*.key"], allowRead=shown, scratch=["~/a/b"])
    box.host("cd; mv a/b a/moved; echo secret > a/moved/new.key")
    if ends:
        assert process.wait(PATIENCE) == 1 and f"the host moved {box.home}/a/b," in process.stderr.read()
    else:
        time.sleep(0.2)
        assert process.works("test -d ~/a/b && test ! -e ~/a/b/new.key")


UNTIL_WATCHED = "while cat ~/a/b/first.key; do sleep 0.01; done"


@pytest.mark.parametrize("pattern, look, change, ends", [
    ("~/**/*.key", UNTIL_WATCHED, "mv a/b moved", True),
    ("~/**/*.key", UNTIL_WATCHED, "mv a/b moved; mkdir a/b", True),
    ("~/a/b/absent/**/*.key", "ls ~/a/b", "mv a/b a/moved", True),
    ("~/**/*.pem", "true", "mv a/b moved", False),
    ("~/**/*.key", UNTIL_WATCHED, "rm -r a/b; mkdir a/b", False),
    ("~/a/*.key", "ls ~/a/b", "mv a/b moved", False),
])
def test_and_for_a_directory_that_scratch_space_goes_on_showing(box, pattern, look, change, ends):
    box.host("mkdir -p ~/a/b/c; touch ~/a/known")
    process = box.oracle(denyRead=[pattern], scratch=["~/a"])
    box.host("touch ~/a/b/first.key")
    assert process.works(look)
    box.host(f"cd; {change}")
    if ends:
        assert process.wait(PATIENCE) == 1 and f"the host moved {box.home}/a/b," in process.stderr.read()
    else:
        time.sleep(0.2)
        assert process.works("test -e ~/a/known")


def test_an_island_that_the_host_removes_from_an_overlay_is_not_taken_to_have_moved(box):
    box.host("cd ../other; mkdir -p lower/a/b upper")
    script = f"""cd {box.other}; mount -t tmpfs none upper; mkdir upper/changes upper/work
                 mount -t overlay none -o lowerdir=lower,upperdir=upper/changes,workdir=upper/work {box.home}
                 cd {box.project}; exec "$@" """
    process = box.oracle("unshare", "--mount", "bash", "-ec", script, "-",
                         denyRead=["~", "~/a/b/**/*.key"], allowRead=["~/a/b"])
    os.rmdir(f"/proc/{process.pid}/root{box.home}/a/b")
    time.sleep(0.2)
    assert process.works("true")


SECRETS = "cd ../other; mkdir v1 v2; touch v1/token v2/token; ln -s v1 data; ln -s data/token token"


@pytest.mark.parametrize("entry", ["token", "*a/../t*"])
@pytest.mark.parametrize("change", ["ln -s v2 new; mv -T new data", "ln -sf v2/token token", "rm data; mv v2 data"])
def test_a_read_deny_follows_a_link_that_comes_to_lead_elsewhere(box, entry, change):
    box.host(SECRETS)
    process = box.oracle(denyRead=[f"../other/{entry}"])
    box.host(f"cd ../other; {change}")
    becomes_refused(process, "cat ../other/token || cat $(readlink -m ../other/token)")
    assert process.works("touch ordinary")


def test_a_link_that_is_made_anew_with_the_same_target_ends_nothing(box):
    box.host(SECRETS)
    process = box.oracle(denyRead=["../other/token"])
    box.host("cd ../other; rm data; sleep 0.2; ln -s v1 data; touch new; mv new v1/token")
    becomes_refused(process, "cat ../other/token")


def test_the_command_cannot_stop_the_watch(box, any_kernel):
    box.host(SETUP)
    process = box.oracle(denyRead=["file"])
    assert not process.works("kill -STOP 1; kill -KILL 1; renice 19 1")
    box.host("sed -i s/old/new/ file")
    becomes_refused(process, "cat file")


def test_the_command_cannot_take_away_the_watchs_descriptors(box):
    assert box.ok("prlimit --pid $$ --nofile=50; prlimit --pid 1 --nofile=3 || echo refused") == "refused\n"


def test_more_sandboxes_than_a_user_has_inotify_instances_all_guard_again(box):
    box.host(SETUP)
    processes = [box.oracle(denyRead=["file"]) for _ in range(200)]
    box.host("sed -i s/old/new/ file")
    for process in processes:
        becomes_refused(process, "cat file")
