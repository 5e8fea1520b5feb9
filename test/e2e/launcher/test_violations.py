"""--violations and --annotate tell what the sandbox refused."""

import datetime
import errno
import json
import os
import re
import signal

import pytest
from support.commands import ask

CURL = "curl -s -m 10 -o /dev/null"
SEND_AND_LEAVE = {
    "CONNECT": r"printf 'CONNECT no.test:80 HTTP/1.1\r\nHost: no.test:80\r\n\r\n' > /dev/tcp/127.0.0.1/3128",
    "HTTP": r"printf 'GET http://no.test/ HTTP/1.1\r\nHost: no.test\r\n\r\n' > /dev/tcp/127.0.0.1/3128",
    "SOCKS": r"printf '\x05\x01\x00\x05\x01\x00\x03\x07no.test\x00\x50' > /dev/tcp/127.0.0.1/1080",
}
REFUSE_MANY = """
import os, sys
for n in range(int(sys.argv[1])):
    try:
        os.mkdir(f"../other/{n}")
    except OSError:
        pass
"""


def violations(box, script, *flags, **settings):
    log = box.home / "violations.jsonl"
    result = box.execute(box.argv("--violations", str(log), *flags, "-c", script, **settings))
    assert "srt-launch:" not in result.stderr, result
    return [json.loads(line) for line in log.read_text().splitlines()]


def test_a_record_names_the_refusal_and_the_command_and_is_appended(box):
    violations(box, "echo > ../other/first")
    first, second = violations(box, f"{CURL} https://no.test/", "--command-id", "7", "--command-text", "Fetch",
                               network={"deniedDomains": ["no.test"]})
    assert first["line"] == f"deny openat {box.other}/first" and first["kind"] == "file-write"
    assert first["commandId"] == first["command"] == "echo > ../other/first"
    age = datetime.datetime.now(datetime.timezone.utc) - datetime.datetime.fromisoformat(second.pop("time"))
    assert abs(age.total_seconds()) < 60
    assert second == {"kind": "network-outbound", "target": "no.test:443", "rule": "no.test", "commandId": "7",
                      "line": "deny network-outbound no.test:443 (host is on the deny list)", "command": "Fetch"}


def test_a_refused_request_is_shown_without_its_query(box):
    network = {"allowedDomains": ["no.test"], "denyRead": ["no.test/private"], "tlsTerminate": {}}
    record, = violations(box, f"{CURL} 'http://no.test/private?key=hunter2'", network=network)
    assert record["line"].startswith("deny http-request GET http://no.test/private?… (")
    assert "hunter2" not in record["target"]


CHANGES = """
import contextlib, os, sys
os.chdir(sys.argv[1])
here, file = os.open(".", os.O_RDONLY), os.open("file", os.O_RDONLY)
for change in [
    lambda: open("new", "w"), lambda: open("file", "r+"), lambda: os.truncate("file", 0),
    lambda: os.mkdir("made", dir_fd=here), lambda: os.mkfifo("fifo"), lambda: os.symlink("file", "link"),
    lambda: os.link("file", "twin"), lambda: os.chmod("file", 0o600), lambda: os.fchmod(file, 0o600),
    lambda: os.chmod(f"/proc/self/fd/{file}", 0o600), lambda: os.chown("file", os.getuid(), -1),
    lambda: os.utime("file"), lambda: os.utime(file), lambda: os.setxattr("file", "user.a", b""),
    lambda: os.removexattr(file, "user.a"), lambda: os.rename("old", "dir/../renamed"), lambda: os.rmdir("dir"),
    lambda: os.unlink("file"),
]:
    with contextlib.suppress(OSError):
        change()
"""


def test_every_kind_of_change_is_reported_only_where_it_is_refused(box, any_kernel):
    (box.home / "changes.py").write_text(CHANGES)
    box.host("for place in . ../other; do touch $place/file $place/old; mkdir $place/dir; done")
    assert violations(box, "python3 ~/changes.py .") == []
    assert sorted(os.listdir(box.project)) == ["fifo", "link", "made", "new", "renamed", "twin"]
    names = ["new", "file", "file", "made", "fifo", "link", "file", "twin", *["file"] * 8, "old", "renamed", "dir",
             "file"]
    records = violations(box, "python3 ~/changes.py ../other")
    assert [record["target"] for record in records] == [f"{box.other}/{name}" for name in names]
    assert all(re.fullmatch(r"deny [a-z0-9]+ /\S+", record["line"]) for record in records)


def test_ordinary_work_has_no_violations(box):
    assert violations(box, """set -e
        mkdir -p $PWD/a/b; rm -f /etc/absent; echo > /dev/null; echo > /dev/shm/x; mktemp
        (echo > /dev/fd/1) > out
        echo name > /proc/self/comm; cat /etc/passwd > a/copy; git init -q a; git -C a add .; touch done""") == []
    assert (box.project / "done").exists()


def test_guarded_hidden_and_linked_paths_are_reported(box):
    box.host("mkdir -p a secret; touch a/kept; ln -s ../other/far link")
    records = violations(box, "echo > a/kept; mv a b; mkdir .vscode; echo > .bashrc; echo > secret/x; echo > link",
                         denyWrite=["a/kept"], denyRead=["secret"])
    paths = [box.project / name for name in ("a/kept", "a", ".vscode", ".bashrc", "secret/x")] + [box.other / "far"]
    assert [record["target"] for record in records] == [str(path) for path in paths]
    assert (records[0]["rule"], records[4]["rule"]) == ("denyWrite a/kept", "denyRead secret")


def test_ignored_violations_are_still_refused(box):
    ignore = {"*": ["/quiet"], "curl": ["quiet.test"], "wget": ["/loud"]}
    records = violations(box, f"echo > ../other/quiet; echo > ../other/loud; {CURL} http://quiet.test/",
                         top={"ignoreViolations": ignore})
    assert [record["target"] for record in records] == [f"{box.other}/loud"] and not os.listdir(box.other)


def test_the_annotation_ends_standard_error_with_the_latest_hundred(box):
    result = box.execute(box.argv("--annotate", "python3", "-c", REFUSE_MANY + "sys.exit('failed')", "105"))
    block = re.sub("mkdirat", "mkdir", result.stderr)
    lines = "".join(f"deny mkdir {box.other}/{n}\n" for n in range(5, 105))
    assert (result.returncode, block) == (1, f"failed\n\n<sandbox_violations>\n{lines}</sandbox_violations>")
    assert box.execute(box.argv("--annotate", "-c", "echo fine >&2")).stderr == "fine\n"


def test_all_refused_connections_are_there_at_the_exit(box):
    result = box.execute(box.argv("--violations", "-", "-c", f"{CURL} 'http://no.test:[1-300]/' > /dev/null"))
    assert [json.loads(line)["target"] for line in result.stderr.splitlines()] == [
        f"no.test:{port}" for port in range(1, 301)]


@pytest.mark.parametrize("flags", [None, [], ["--proxy-on-demand"]], ids=["private", "shared", "on demand"])
@pytest.mark.parametrize("send", SEND_AND_LEAVE.values(), ids=SEND_AND_LEAVE)
def test_so_is_one_whose_answer_the_command_did_not_wait_for(box, share, flags, send):
    attaching = [] if flags is None else ["--proxy-socket", str(share().path), *flags]
    for script in [send] * 10 + [f"for n in {{1..900}}; do {send}; done"]:
        found = violations(box, script, *attaching)
    assert [each["target"] for each in found] == ["no.test:80"] * 910


@pytest.mark.parametrize("is_shared", [False, True], ids=["private", "shared"])
@pytest.mark.parametrize("send", SEND_AND_LEAVE.values(), ids=SEND_AND_LEAVE)
def test_so_are_those_that_still_wait_for_a_proxy_that_has_fallen_behind(box, share, is_shared, send):
    shared = share() if is_shared else None
    attaching = ["--proxy-socket", str(shared.path)] if shared else []
    script = f"{CURL} http://no.test/; echo up; read; for n in {{1..900}}; do {send}; done"
    few_files = ["prlimit", "--nofile=1024"]  # A private proxy then has no room for them all at once.
    process = box.spawn_until_up([*few_files, *box.argv("--violations", "-", *attaching, "-c", script)])
    children = {name: pid for pid, name in box.children(process.pid).items()}
    proxy = shared.process.pid if shared else children["srt-proxy"]
    os.kill(proxy, signal.SIGSTOP)
    assert ask(process) == ""  # The command has ended.
    os.kill(proxy, signal.SIGCONT)
    assert [json.loads(line)["target"] for line in process.stderr] == ["no.test:80"] * 901


def flood(box):
    """Has refused more than a pipe and the queue hold, with nobody reading."""
    return box.spawn_until_up(box.argv("--violations", "-", "--command-text", "x" * 100_000, "python3", "-uc",
                                       REFUSE_MANY + "print('up'); input()", "1000"))


def test_a_reader_that_stalls_does_not_hold_up_a_signal(box):
    process = flood(box)
    process.terminate()
    assert process.wait(20) == 128 + signal.SIGTERM


def test_what_a_slow_reader_missed_is_counted(box):
    *records, notice = flood(box).communicate("\n", timeout=30)[1].splitlines()
    assert len(records) + int(re.match(r"srt-launch: (\d+) violations were lost", notice)[1]) == 1000


def test_a_proxy_whose_launcher_stalls_counts_what_it_drops(box):
    script = ("exec 3> /dev/null; curl -s http://no.test/ >&3; echo up; read; "
              "curl -s 'http://no.test:[2-100]/' >&3; echo done")
    network = {"deniedDomains": ["no.test"], "deniedDomainReasons": {"no.test": "x" * 200_000}}
    process = box.spawn_until_up(box.argv("--violations", "-", "-c", script, network=network))
    process.send_signal(signal.SIGSTOP)
    assert ask(process) == "done"
    process.send_signal(signal.SIGCONT)
    *records, notice = process.communicate(timeout=30)[1].splitlines()
    assert len(records) + int(re.match(r"srt-launch: (\d+) violations were lost", notice)[1]) == 100


def test_writers_that_are_killed_in_the_middle_of_a_call_do_no_harm(box):
    records = violations(box, """exec 2> /dev/null
        for i in {1..30}; do (while :; do : > busy; done) & sleep 0.005; kill -9 $!; done; echo > ../other/last""")
    assert [record["target"] for record in records] == [f"{box.other}/last"]


def test_a_full_destination_is_reported_and_the_status_kept(box):
    result = box.execute(box.argv("--violations", "/dev/full", "-c", "echo > ../other/x; exit 3"))
    assert result.returncode == 3 and "the file is incomplete: No space left" in result.stderr


@pytest.mark.parametrize("path", ["absent/log", "planted"])
def test_an_unusable_destination_stops_the_launch(box, path):
    box.host("touch ../other/precious; ln -s ../other/precious planted")
    result = box.execute(box.argv("--violations", path, "echo", "ran"))
    assert (result.returncode, result.stdout) == (1, "") and path in result.stderr


@pytest.mark.parametrize("rules", [{"allowWrite": []}, {"broker": False}], ids=["no rule needs it", "turned off"])
def test_no_call_goes_to_the_broker_unless_a_rule_or_a_report_needs_it(box, rules):
    """A process can have only one listener, so it asks for one with a filter that lets everything pass."""
    source = """import ctypes, platform, struct
allow = ctypes.create_string_buffer(struct.pack("HBBI", 6, 0, 0, 0x7fff0000))
libc, seccomp = ctypes.CDLL(None, use_errno=True), {"x86_64": 317, "aarch64": 277}[platform.machine()]
libc.syscall(seccomp, 1, 8, struct.pack("HP", 1, ctypes.addressof(allow)))
print(ctypes.get_errno())"""
    answers = [box.execute(box.argv(*flags, "python3", "-c", source, **rules)).stdout for flags in ([], ["--annotate"])]
    assert answers == ["0\n", f"{errno.EBUSY}\n"]
