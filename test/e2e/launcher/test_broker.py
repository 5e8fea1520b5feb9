"""With the broker, a write rule holds by name at every moment, and nothing appears that the command did not make."""

import errno
import os
import signal
import subprocess

import pytest
from support.commands import ask
from support.waiting import PATIENCE, wait_until

PROTECTED = [".bashrc", ".envrc", ".mcp.json", ".claude/settings.json", ".claude/settings.local.json", ".codex/x",
             ".cursor/x", ".gemini/x", ".vscode/x", ".BASHRC"]


@pytest.fixture(autouse=True)
def broker(box):
    box.filesystem["broker"] = True


def making(path):
    return f"mkdir -p $(dirname {path}) && echo x > {path}"


def test_nothing_appears_on_the_host(box):
    box.env["HOME"] = str(box.project)
    box.oracle(denyWrite=["absent", "a/b"], denyRead=["secret", "../other/secret"], allowWrite=[".", "../other/late"])
    assert os.listdir(box.project) == os.listdir(box.other) == []


def test_protected_names_cannot_be_made_unless_they_are_released(box):
    attempts = [making(path) for path in PROTECTED]
    assert box.succeeding([*attempts, "rmdir .claude; ln -s ../other .claude", "touch .claude"]) == ["touch .claude"]
    box.host("rm .claude")
    assert box.succeeding(attempts, unprotect=[".envrc", ".vscode"]) == [making(".envrc"), making(".vscode/x")]
    assert "must be one of .bashrc" in box.run("true", unprotect=[".vscod"]).stderr


def test_below_the_top_level_a_name_is_protected_unless_the_command_made_it(box):
    process = box.oracle()
    assert process.works("mkdir -p own/.vscode && touch own/.vscode/a own/.envrc && echo x > own/.envrc")
    box.host("mkdir -p theirs/.vscode; touch theirs/.envrc own/.zshrc")
    for attempt in "touch theirs/.vscode/a", "rm theirs/.envrc", "echo x > own/.zshrc", "mv theirs x", "mv own x":
        assert not process.works(attempt), attempt
    assert process.works("rm -r own/.vscode own/.envrc")
    box.host("touch own/.envrc")
    assert not process.works("echo x > own/.envrc")


def test_a_rule_holds_at_once_for_what_the_host_makes_later(box):
    process = box.oracle(denyWrite=["**/*.key", "late/file"])
    assert not process.works(making("sub/a.key")) and process.works("touch sub/a.txt")
    box.host("mkdir -p a/b late; touch a/b/c.key late/file")
    for attempt in "echo x > a/b/c.key", "rm a/b/c.key", "chmod 600 late/file", "mv a z", "mv sub/a.txt sub/a.key":
        assert not process.works(attempt), attempt


def test_a_directory_cannot_bring_its_contents_under_a_rule(box):
    exchange = "python3 -c 'import ctypes; exit(ctypes.CDLL(None).renameat2(-100, b\"{}\", -100, b\"{}\", 2))'"
    box.host("mkdir -p new/b full/b a; touch new/b/file new/settings.json")
    refused = ["mv -T new a", "mv new .claude", exchange.format("new", "a"), exchange.format("a", "new"),
               "ln -s ../new/b a/b", "chmod 0 a"]
    allowed = ["mv -T full a", "mv new newer"]
    assert box.succeeding(refused + allowed, denyWrite=["a/b/file"]) == allowed


@pytest.mark.parametrize("rule, path", [("keep", "keep"), ("**/*.key", "a/b.key"), ("a", "a/b.key"), ("x", "a/.zshrc")])
def test_another_hard_link_to_a_denied_file_is_denied_too(box, rule, path):
    box.host(f"mkdir a; echo old | tee keep a/b.key a/.zshrc free; ln {path} twin; ln free free2")
    through_descriptor = "exec 3< twin; rm twin; echo x > /proc/self/fd/3"
    attempts = ["echo x > twin", "chmod 600 twin", "truncate -s 0 twin", through_descriptor, "echo x > free2"]
    assert box.succeeding(attempts, denyWrite=[rule]) == ["echo x > free2"]
    assert (box.project / path).read_text() == "old\n"


def test_a_deny_follows_a_link_that_the_host_makes_later(box):
    process = box.oracle(denyWrite=["alias"])
    assert process.works("touch target")
    box.host("ln -s target alias")
    wait_until(lambda: not process.works("echo x > target"))


EVERY_ROUTE = """
import ctypes, errno, fcntl, os, socket, struct
libc = ctypes.CDLL(None, use_errno=True)
def call(*arguments):
    if libc.syscall(*arguments) < 0:
        raise OSError(ctypes.get_errno(), "")
def openat2(path, flags, resolve=0):
    call(437, os.open(".", os.O_PATH), path, struct.pack("QQQ", flags, 0o600 if flags & os.O_CREAT else 0, resolve), 24)
here, file = os.open(".", os.O_RDONLY), os.open("file", os.O_RDONLY)
os.symlink("dangled", "dangling")
for number, change in enumerate([
    lambda: open("file", "r+"), lambda: os.open("file", os.O_RDONLY | os.O_TRUNC), lambda: open(f"/dev/fd/{file}", "w"),
    lambda: open(f"/proc/{os.getpid()}/fd/{here}/file", "w"), lambda: open("/proc/thread-self/cwd/file", "w"),
    lambda: openat2(b"file", os.O_WRONLY), lambda: openat2(b"/beneath", os.O_CREAT, 0x10),
    lambda: open("dangling", "w"), lambda: socket.socket(socket.AF_UNIX).bind("bound"), lambda: os.mkfifo("fifo"),
    lambda: os.link(f"/proc/self/fd/{os.open('.', os.O_TMPFILE | os.O_WRONLY)}", "linked", src_dir_fd=here),
    lambda: os.fchmod(file, 0o600), lambda: os.utime(file, (1, 1)), lambda: os.fchown(file, -1, os.getgid()),
    lambda: os.setxattr(file, "user.a", b""),
    lambda: fcntl.ioctl(file, 0x40086602, fcntl.ioctl(file, 0x80086601, bytes(8))),
]):
    try:
        change()
        print("done")
    except OSError as error:
        print(errno.errorcode[error.errno])
"""


def test_each_route_is_open_for_an_ordinary_name_and_closed_for_a_denied_one(box):
    network, names = {"allowAllUnixSockets": True}, ["file", "beneath", "dangled", "bound", "fifo", "linked"]
    box.host("echo old > file")
    before = (box.project / "file").stat()
    assert set(box.python(EVERY_ROUTE, network=network, denyWrite=names).split()) == {"EACCES"}
    assert sorted(os.listdir(box.project)) == ["dangling", "file"]
    assert (box.project / "file").stat().st_ctime_ns == before.st_ctime_ns
    box.host("rm dangling")
    assert set(box.python(EVERY_ROUTE, network=network).split()) == {"done"}
    assert sorted(os.listdir(box.project)) == sorted([*names, "dangling"])


def test_an_absent_path_or_a_pattern_grants_what_it_says_and_no_more(box):
    box.host("echo old > ~/.tool.json; touch ~/beside")
    allowed = ["mkdir ~/.tool.json.lock && echo new > ~/.tool.json.1 && mv ~/.tool.json.1 ~/.tool.json",
               "rmdir ~/.tool.json.lock", making("~/a/b/c/d"), "test -w ~/.tool.json"]
    refused = ["touch ~/beside", "chmod 600 ~/beside", "touch ~/new", "mkdir ~/a/x", "mv ~/.tool.json ~/x",
               "chmod 700 ~",
               "ln -s beside ~/.tool.json.link", "ln ~/beside ~/.tool.json.twin", "test -w ~/beside"]
    assert box.succeeding(allowed + refused, allowWrite=["~/.tool.json*", "~/a/b/c"]) == allowed
    assert (box.home / ".tool.json").read_text() == "new\n"


def test_a_granted_file_stays_writable_when_the_host_replaces_it(box):
    box.host("touch ~/state")
    process = box.oracle(allowWrite=["~/state"])
    box.host("echo host > ~/new; mv ~/new ~/state")
    assert process.works("echo inside >> ~/state") and (box.home / "state").read_text() == "host\ninside\n"


def test_it_acts_with_the_callers_umask_and_directory_and_with_no_privilege(box):
    box.host("mkdir sub closed; chmod 555 closed")
    output = box.ok("""(cd sub; umask 077; touch a; mkdir d); umask 002; touch sub/b; stat -c %a sub/*
        touch closed/x 2>&- || echo closed; mknod device c 1 3 2>&- || echo no device""")
    assert output.splitlines() == ["600", "664", "700", "closed", "no device"]


def test_a_caller_that_is_not_dumpable_is_served(box):
    box.python("import ctypes, os; ctypes.CDLL(None).prctl(4, 0)\n"
               "os.mkdir('made', dir_fd=os.open('.', 0)); open('f', 'w')")
    assert sorted(os.listdir(box.project)) == ["f", "made"]


def test_a_path_may_be_deeper_than_the_kernel_can_spell(box):
    box.ok("for n in {1..30}; do mkdir {0}; cd {0}; done; touch a; ! touch a.key".replace("{0}", "d" * 200),
           denyWrite=["**/*.key"])
    box.ok("rm -r d*")
    assert os.listdir(box.project) == []


def test_a_socket_keeps_the_name_that_it_was_bound_by(box):
    source = """import os, socket
for name in "a", os.path.abspath("b"):
    server = socket.socket(socket.AF_UNIX); server.bind(name); print(server.getsockname() == name)"""
    assert box.python(source, network={"allowAllUnixSockets": True}).split() == ["True", "True"]


def test_an_open_that_waits_for_a_fifo_holds_up_nobody_and_heeds_signals(box):
    assert box.ok("mkfifo p; for n in {1..20}; do echo $n > p & done; touch a; rm a;"
                  "exec 3<> p; wait; head -20 <&3 | wc -l") == "20\n"
    source = """import signal
signal.signal(signal.SIGALRM, lambda *_: exit(print("interrupted"))); signal.setitimer(0, 0.1); open("p", "w")"""
    assert box.python(source) == "interrupted\n"


def test_a_lock_is_gone_as_soon_as_its_file_is_closed(box):
    assert box.python("""import fcntl
for _ in range(5000):
    with open("lock", "w") as file: fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
print("done")""") == "done\n"


def test_openat2_makes_the_target_of_a_dangling_link_within_its_limits(box):
    source = """import ctypes, os, struct
os.mkdir("d"); how = struct.pack("QQQ", os.O_WRONLY | os.O_CREAT, 0o644, 8)  # RESOLVE_BENEATH
for link, target in ("a", "../made"), ("b", "../../other/out"), ("c", "../.bashrc"):
    os.symlink(target, f"d/{link}")
    print(ctypes.CDLL(None).syscall(437, -100, f"d/{link}".encode(), how, ctypes.c_long(len(how))) > 0)"""
    assert box.python(source, allowWrite=[".", "../other"]).split() == ["True", "False", "False"]
    assert sorted(os.listdir(box.project)) == ["d", "made"]


def test_a_program_can_be_run_as_soon_as_it_is_written(box):
    box.python("""import os, shutil, subprocess
content = open(shutil.which("true"), "rb").read()
for number in range(300):
    file = os.open(str(number), os.O_CREAT | os.O_WRONLY, 0o755 if number % 2 else 0o644)
    os.write(file, content)
    number % 2 or os.fchmod(file, 0o755)
    os.close(file)
    subprocess.run(f"./{number}", check=True)""")
    assert len(os.listdir(box.project)) == 300


def test_a_program_learns_that_it_cannot_have_landlock_or_a_listener(box):
    source = """import ctypes, platform
libc, seccomp = ctypes.CDLL(None, use_errno=True), {"x86_64": 317, "aarch64": 277}[platform.machine()]
for call in (444, None, 0, 1), (446, 0, 0), (seccomp, 1, 8, None):
    print(libc.syscall(*call), ctypes.get_errno())"""
    assert box.python(source).splitlines() == [f"-1 {errno.EOPNOTSUPP}"] * 2 + [f"-1 {errno.EBUSY}"]


def broker_of(box, launcher):
    def is_outside(pid):
        return os.readlink(f"/proc/{pid}/ns/pid") == os.readlink("/proc/self/ns/pid")

    def has_joined(pid):
        return os.readlink(f"/proc/{pid}/ns/mnt") != os.readlink("/proc/self/ns/mnt")

    return next(pid for pid in box.children(launcher.pid) if is_outside(pid) and has_joined(pid))


def test_the_sandbox_ends_if_the_broker_dies(box):
    process = box.oracle()
    assert process.works("touch a")
    broker = broker_of(box, process)
    assert "CapEff:\t0000000000000000" in open(f"/proc/{broker}/status").read()
    os.kill(broker, signal.SIGKILL)
    assert process.wait(PATIENCE) == 1 and "its broker died" in process.stderr.read()


def test_writes_go_on_while_the_launcher_is_stopped(box):
    process = box.start("echo up; read; touch a; echo done")
    process.send_signal(signal.SIGSTOP)
    assert ask(process) == "done"


def test_rules_hold_on_a_file_system_that_is_changed_from_afar(box):
    box.host("echo old | tee ../other/secret ../other/keep")
    script = f"""bindfs -o allow_other {box.other} {box.project}; cd {box.project}
                 trap 'umount -l {box.project}' EXIT; "$@" """
    process = box.oracle("unshare", "--mount", "bash", "-ec", script, "-", denyRead=["secret"], denyWrite=["keep"])
    box.host("cd ../other; rm secret keep")
    wait_until(lambda: not process.works("ls keep"))
    box.host("cd ../other; echo new | tee secret keep")
    wait_until(lambda: process.works("grep new keep"))
    assert not process.works("echo x > keep") and process.works("touch free")
    wait_until(lambda: process.works("test -e secret && ! cat secret"))
    process.communicate(timeout=PATIENCE)


@pytest.mark.parametrize("has_broker", [True, False], ids=["broker", "mounts"])
def test_no_launch_fails_because_the_host_changes_files(box, has_broker):
    box.host("git init -q")
    work = ("git init -q dep; mkdir -p s ../other/s; touch s/a ../other/s/a a.key; git config a.b c;"
            "rm -rf dep s a.key ../other/s")
    busy = subprocess.Popen([*box.prefix, "bash", "-c", f"until test -e ../stop; do {work}; done 2>&-"],
                            cwd=box.project)
    argv = box.argv("true", broker=has_broker, denyRead=["s/a", "*.key", "../other/s/a"], denyWrite=["s/b"])
    results = [box.execute(argv) for _ in range(150)]
    (box.root / "stop").touch()
    busy.wait(PATIENCE)
    assert [result.stderr for result in results if result.returncode != 0] == []


def test_where_it_cannot_run_the_doctor_says_why_and_mounts_take_over(box):
    box.without_landlock()
    report = box.launch("--doctor").stdout
    assert "missing  the write broker: mounts alone hold the write rules, since the kernel" in report
    assert "filesystem.broker is true, but the kernel lacks" in box.run("true").stderr
    del box.filesystem["broker"]
    assert box.succeeding(["touch .bashrc", "touch free"]) == ["touch free"]
