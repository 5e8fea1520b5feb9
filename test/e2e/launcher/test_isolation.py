"""Ways out of the sandbox. Each is first shown to work without one."""

import errno
import fcntl
import os
import platform
import shlex
import signal
import socket
import stat
import termios
from pathlib import Path

import pytest
from support.waiting import PATIENCE

PROBE = """
import ctypes, fcntl, os, socket, termios
libc = ctypes.CDLL(None, use_errno=True)
def check(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
try:
    {}
    print(0)
except OSError as error:
    print(error.errno)"""

KEYCTL, ADD_KEY = {"x86_64": (250, 248), "aarch64": (219, 217)}[platform.machine()]
NESTED = {"allowNestedUserNamespaces": True}
SYSTEM = ["/usr", "/etc", "/bin", "/lib", "/lib64"]


def works(box, statement, **settings):
    source = PROBE.format(statement)
    assert box.host(f"python3 -c {shlex.quote(source)}") == "0\n"
    return box.python(source, **settings) == "0\n"


def errors(box, statement, **options):
    """The error numbers of a statement without the sandbox, and in it."""
    words = ["python3", "-c", PROBE.format(statement)]
    return tuple(int(box.execute(argv, **options).stdout) for argv in ([*box.prefix, *words], box.argv(*words)))


@pytest.fixture
def host_socket(box, keep):
    def make(name, kind=socket.SOCK_STREAM):
        server = keep(socket.socket(socket.AF_UNIX, kind))
        server.bind(str(box.other / name))
        box.adopt(box.other / name)
        if kind == socket.SOCK_STREAM:
            server.listen()
        return str(box.other / name)

    return make


def connect(path):
    return f"socket.socket(socket.AF_UNIX).connect({path!r})"


def test_host_unix_sockets_need_the_switch(box, any_kernel, host_socket):
    datagram = f"socket.socketpair(type=socket.SOCK_DGRAM)[0].sendto(b'x', {host_socket('d', socket.SOCK_DGRAM)!r})"
    for statement in (connect(host_socket("s")), datagram):
        assert not works(box, statement)
        assert works(box, statement, network={"allowAllUnixSockets": True})
    assert works(box, "socket.socketpair()")


def test_own_and_listed_sockets_work_where_landlock_can_tell_them_apart(box, host_socket, landlock_abi):
    listed, unlisted = host_socket("listed"), host_socket("unlisted")
    own = "s = socket.socket(socket.AF_UNIX); s.bind('own'); s.listen(); " + connect("own") + "; os.remove('own')"
    network = {"allowUnixSockets": [listed]}
    assert works(box, own) == works(box, connect(listed), network=network) == (landlock_abi >= 9)
    assert not works(box, connect(unlisted), network=network)
    box.without_landlock()
    assert "allowUnixSockets has no effect" in box.run("true", network=network).stderr


def test_user_namespaces_need_the_switch(box, any_kernel):
    statement = "check(libc.unshare(0x10000000))"
    assert not works(box, statement)
    assert works(box, statement, top={"allowNestedUserNamespaces": True})


@pytest.mark.parametrize("exposed", ["settings", "link", "climb", "programs", "guarded"])
def test_user_namespaces_are_refused_where_they_could_replace_our_files(box, own_programs, exposed):
    *launcher, _, settings = box.argv(top=NESTED, allowWrite=[str(box.bin) if exposed == "programs" else "."])
    box.host(f"cp {settings} copy; ln -s {settings} link; mkdir sub")
    flags = {"settings": ["-s", "copy"], "link": ["-s", "link"], "programs": ["-s", settings],
             "climb": ["-s", f"sub/../../{box.settings.name}"],
             "guarded": ["-s", settings, "--guard-file", "copy"]}[exposed]
    result = box.execute([*launcher, *flags, "echo", "ran"])
    assert (result.returncode, result.stdout) == (1, "") and "move it out of the writable paths" in result.stderr


@pytest.mark.parametrize("rules, warnings", [({}, 1), ({"disabled": True}, 1), ({"allowWrite": ["../other"]}, 0)])
def test_user_namespaces_draw_one_warning_if_they_weaken_a_guard(box, rules, warnings):
    result = box.run("echo ran", top=NESTED, **rules)
    assert (result.stdout, result.stderr.count("allowNestedUserNamespaces")) == ("ran\n", warnings)


def test_host_loopback_is_out_of_reach(box, listener):
    assert not works(box, f"socket.create_connection(('127.0.0.1', {listener.port}))")


@pytest.mark.parametrize("statement, refusal", [
    pytest.param("socket.socket(socket.AF_VSOCK)", errno.EAFNOSUPPORT, id="vsock"),
    pytest.param("check(libc.syscall(425, 1, ctypes.create_string_buffer(120)))", errno.ENOSYS, id="io_uring"),
    pytest.param(f"check(libc.syscall({KEYCTL}, 0, -2, 1))", errno.ENOSYS, id="keyctl"),
    pytest.param(f"check(libc.syscall({ADD_KEY}, b'user', b'test', b'x', 1, -2))", errno.ENOSYS, id="add_key"),
])
def test_kernel_interfaces_that_lead_out_are_refused(box, statement, refusal):
    """A kernel that lacks one gives the same error as the filter. The keyring is the probe's own."""
    assert errors(box, statement) in [(0, refusal), (refusal, refusal), (errno.EPERM, refusal)]


@pytest.mark.parametrize("network", [{}, {"allowAllUnixSockets": True}])
def test_a_pair_is_refused_for_its_family_as_a_socket_is(box, any_kernel, network):
    """The kernel would look at the flags first, and call them invalid."""
    source = PROBE.format("check(libc.socketpair(socket.AF_TIPC, 0x101, 0, (ctypes.c_int * 2)()))")
    assert box.host(f"python3 -c {shlex.quote(source)}") == f"{errno.EINVAL}\n"
    assert box.python(source, network=network) == f"{errno.EAFNOSUPPORT}\n"


def test_the_filter_ignores_the_upper_half_of_an_int(box):
    statement = f"check(libc.ioctl(os.pipe()[0], ctypes.c_ulong(1 << 32 | {termios.TIOCSTI}), b'x'))"
    assert errors(box, statement) == (errno.ENOTTY, errno.EPERM)


def test_a_call_of_another_abi_kills_the_process(box):
    """Asks for the process id, by the 32-bit gate and with the x32 bit."""
    gate = ("import mmap; page = mmap.mmap(-1, 4096, prot=7); page.write(bytes.fromhex('b814000000cd80c3')); "
            "assert ctypes.CFUNCTYPE(ctypes.c_int)(ctypes.addressof(ctypes.c_char.from_buffer(page)))() == os.getpid()")
    for statement in [gate, "libc.syscall(1 << 30 | 39)"] if platform.machine() == "x86_64" else []:
        words = ["python3", "-c", PROBE.format(statement)]
        assert box.host(shlex.join(words)) == "0\n"
        assert box.execute(box.argv(*words)).returncode == 128 + signal.SIGSYS


@pytest.fixture
def on_terminal(box, keep):
    """Runs a command whose standard input is its controlling terminal, a new one."""
    def run(argv):
        _, terminal = (keep(open(fd, "r+b", buffering=0)) for fd in os.openpty())
        box.adopt(os.ttyname(terminal.fileno()))
        process = box.spawn(argv, stdin=terminal, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        return process.communicate(timeout=PATIENCE)[0]

    return run


@pytest.mark.parametrize("request_name, usual", [
    ("TIOCSTI", [0, errno.EIO]),  # A kernel may have it switched off.
    ("TIOCLINUX", [errno.ENOTTY]),  # Only a virtual console has it.
])
def test_the_terminal_takes_no_input_from_inside(box, on_terminal, request_name, usual):
    words = ["python3", "-c", PROBE.format(f"fcntl.ioctl(0, termios.{request_name}, b'x')")]
    assert int(on_terminal([*box.prefix, *words])) in usual
    assert int(on_terminal(box.argv(*words))) == errno.EPERM


def test_the_terminal_has_a_name(box, on_terminal):
    script = 'tty; echo > "$(tty)" && ! chmod 666 "$(tty)" && echo ok'
    assert on_terminal(box.argv("-c", script)) == "/dev/console\nok\n"


@pytest.mark.parametrize("statement", ["open('/proc/{}/environ').read()", "open('/proc/{}/mem', 'r+b')",
                                       "os.readlink('/proc/{}/fd/2')", "os.listdir('/proc/{}/root')"])
def test_init_cannot_be_inspected_as_another_process_can(box, any_kernel, statement):
    child = "import subprocess; child = subprocess.Popen('cat', stdin=-1, stdout=-3); "
    assert works(box, child + statement.replace("'/proc/{}", "f'/proc/{child.pid}"))
    assert box.python(PROBE.format(statement.format(1))) == f"{errno.EACCES}\n"


def test_the_supervisor_and_the_proxy_are_out_of_sight_and_reach(box, any_kernel):
    process = box.start("curl -s http://refused.test >/dev/null; echo up; read -r ids; cat /proc/[0-9]*/comm; "
                        "for id in $ids; do ! kill -0 $id 2>&- || echo reached; done")
    children = box.children(process.pid)
    assert "srt-proxy" in children.values()
    ids = " ".join(map(str, [process.pid, *children]))
    box.host(f"kill -0 {ids}")
    assert process.communicate(ids + "\n")[0].split() == ["srt-launch", "bash"]


@pytest.mark.parametrize("top", [{}, NESTED])
def test_kernel_settings_cannot_be_changed(box, any_kernel, top):
    """Only asks, and changes nothing."""
    ask = "for f in /proc/sys/kernel/core_pattern /proc/sys/vm/swappiness /sys/kernel; do test ! -w $f || echo $f; done"
    assert len(box.host(ask).split()) == (3 if box.uid == 0 else 0)
    result = box.run(ask, top=top, default="allow")
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.parametrize("kind, setting", [("proc", "sys/kernel/core_pattern"), ("sysfs", "kernel")])
def test_a_nested_namespace_cannot_mount_the_kernels_settings_for_writing(box, kind, setting):
    """Only asks, and changes nothing."""
    box.host("mkdir new")
    steps = f"mount -t {kind} none new; mount -o remount,rw new; test -w new/{setting} && echo writable; echo asked"
    ask = f"unshare --user --keep-caps --mount --net --pid --fork sh -c '{steps}'"
    assert box.execute([*box.prefix, "sh", "-c", ask]).stdout == ("writable\nasked\n" if box.uid == 0 else "asked\n")
    for hidden in ([], ["~/absent"]):  # With a mirror, init looks at the host's tree while the command runs.
        assert box.run(ask, top=NESTED, denyRead=hidden).stdout == "asked\n"


@pytest.mark.parametrize("hidden", [["/sys/firmware"], ["/", "/sys"]])
def test_a_nested_namespace_cannot_mount_what_is_denied_in_sys(box, hidden):
    box.host("mkdir new")
    ask = "unshare --user --keep-caps --mount --net sh -c 'mount -rt sysfs none new; test -d new/kernel; echo $?'"
    assert box.host(ask) == "0\n"
    assert box.run(ask, top=NESTED, denyRead=hidden, allowRead=SYSTEM).stdout == "1\n"


def test_a_nested_namespace_cannot_get_under_the_root(box):
    """Tries to unmount it, and to climb out of a chroot."""
    box.host(f"mkdir jail; touch {box.other}/secret")
    source = f"""import ctypes, os
libc = ctypes.CDLL(None)
assert libc.unshare(0x10020000) == 0 and libc.umount2(b"/", 2) == -1
os.chroot("jail")
os.chdir("../" * 50)
os.chroot(".")
print(os.path.exists("/usr"), os.path.exists("{box.other}/secret"))"""
    result = box.execute(box.argv("python3", "-c", source, top=NESTED, denyRead=[str(box.other)]))
    assert result.stdout == "True False\n"


def test_the_table_of_mounts_lists_none_of_the_hosts_twice_and_none_under_a_hidden_root(box):
    """A program takes the first control group that it finds there, and df the first mount of a disk."""
    places = "grep ' - sysfs ' /proc/self/mountinfo | cut -d ' ' -f 5"
    assert box.ok(places, denyRead=["~/absent"]) == box.host(places) != ""
    assert box.ok(places, denyRead=["/", "/sys"], allowRead=SYSTEM) == ""


def test_root_cannot_change_modes_in_proc_but_a_process_can_write_its_own_files(box):
    """Asks which mount a file is on, since a change of mode would reach the whole machine."""
    source = "import os; print(bool(os.statvfs('/proc/meminfo').f_flag & os.ST_RDONLY))"
    assert box.python(source) == f"{box.uid == 0}\n"
    assert box.ok("printf renamed > /proc/$$/comm; cat /proc/$$/comm; true") == "renamed\n"


@pytest.mark.parametrize("top", [{}, NESTED])
@pytest.mark.parametrize("statement", ["open('/proc/self/fd/0', 'w')", "os.truncate('/proc/self/fd/0', 0)",
                                       "os.fchmod(0, 0o666)", "os.utime(0, (1, 1))"])
def test_a_file_given_for_reading_cannot_be_changed(box, any_kernel, statement, top):
    path = box.other / "input"
    words = ["python3", "-c", PROBE.format(statement)]
    for argv, changes in (([*box.prefix, *words], True), (box.argv(*words, top=top), False)):
        box.host(f"rm -f {path}; echo old > {path}")
        before = path.stat()
        with open(path) as source:
            assert (box.execute(argv, stdin=source).stdout == "0\n") == changes
        assert (path.stat() != before) == changes


@pytest.mark.parametrize("prepare", [":", "rm input"])
def test_the_caller_reads_on_from_where_the_command_stopped(box, prepare):
    box.host("seq 4 > input")
    launch = shlex.join(box.argv("-c", "read line; echo inside $line"))
    result = box.execute(["bash", "-c", f"{{ {prepare}; read line; {launch}; cat; }} < input"])
    assert result.stdout == "inside 2\n3\n4\n"


@pytest.mark.parametrize("mode", ["rb", "wb"])
def test_a_device_given_as_a_stream_works_but_keeps_its_mode(box, any_kernel, mode):
    path = box.other / "zero"
    try:
        os.mknod(path, stat.S_IFCHR | 0o600, os.makedev(1, 5))
        box.adopt(path)
        device = open(path, mode)
    except PermissionError:  # Only root can make a device, so only root's commands can own one.
        path = Path("/dev/zero")
        device = open(path, mode)
    before = path.stat().st_mode
    use = "head -c1 >/dev/null" if mode == "rb" else "echo >&0"
    with device:
        result = box.execute(box.argv("-c", f"{use} && ! chmod 666 /proc/self/fd/0"), stdin=device)
    assert (result.returncode, path.stat().st_mode) == (0, before), result


def test_the_terminal_can_be_reopened_but_keeps_its_mode(box, any_kernel, on_terminal):
    script = "test -t 0 && echo > /dev/stdin && ! chmod 666 /proc/self/fd/0 && echo ok"
    assert on_terminal(box.argv("-c", script)) == "ok\n"


def test_the_null_device_comes_on_a_read_only_mount(box):
    with open(os.devnull, "r+") as null:
        result = box.execute(box.argv("python3", "-c", "import os; os.write(0, b'x'); "
                                      "print(bool(os.fstatvfs(0).f_flag & os.ST_RDONLY))"), stdin=null)
    assert result.stdout == "True\n"


@pytest.mark.parametrize("abi", range(1, 10))
def test_each_landlock_version_does_what_it_can(box, host_socket, landlock_abi, abi):
    """The launcher is told a version no later than the kernel's, and uses only what that one has."""
    abi = min(abi, landlock_abi)
    box.host("mkfifo ../other/fifo; mkdir d; touch d/f")
    box.prefix = ["strace", "-o", os.devnull, "-e", "trace=landlock_create_ruleset",
                  "-e", f"inject=landlock_create_ruleset:retval={abi}", *box.prefix]
    assert not works(box, connect(host_socket("s")))
    assert not works(box, "open('../other/new', 'w')")
    assert works(box, "os.rename('d/f', 'f'); os.rename('f', 'd/f'); os.truncate('d/f', 0)")
    assert works(box, "os.open('../other/fifo', os.O_RDWR)") == (abi < 2)
    assert works(box, "socket.socket(socket.AF_UNIX)") == (abi >= 9)


def test_an_output_file_can_be_reopened(box):
    box.host("touch ../other/log")
    with open(box.other / "log", "w") as log:
        assert box.spawn(box.argv("-c", "echo text > /dev/stdout"), stdout=log).wait() == 0
    assert (box.other / "log").read_text() == "text\n"


def test_weaker_mode_starts_where_proc_is_partly_covered(box):
    container = ["unshare", "--mount", "sh", "-c", 'mount --bind /dev/null /proc/version && exec "$@"', "-"]
    script = "touch made ../other/made; test -d /proc/self/fd"
    refused = box.execute(container + box.argv("-c", script))
    assert refused.returncode == 1 and "enableWeakerNestedSandbox" in refused.stderr
    assert os.listdir(box.project) == []
    assert box.execute(container + box.argv("-c", script, top={"enableWeakerNestedSandbox": True})).returncode == 0
    assert (os.listdir(box.project), os.listdir(box.other)) == (["made"], [])
