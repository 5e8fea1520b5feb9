"""Ways out of the sandbox. Each is first shown to work without one."""

import os
import shlex
import socket

import pytest

PROBE = """
import ctypes, os, socket
libc = ctypes.CDLL(None)
def check(result):
    if result < 0:
        raise OSError
try:
    {}
    print("works")
except OSError:
    print("refused")"""


def works(box, statement, **settings):
    source = PROBE.format(statement)
    assert box.host(f"python3 -c {shlex.quote(source)}") == "works\n"
    return box.python(source, **settings) == "works\n"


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


def test_host_loopback_is_out_of_reach(box, listener):
    assert not works(box, f"socket.create_connection(('127.0.0.1', {listener.port}))")


def test_init_cannot_be_inspected(box):
    assert box.run("cat /proc/1/environ || readlink /proc/1/fd/* || ls /proc/1/root/").returncode != 0


def test_landlock_keeps_a_read_only_input_read_only(box, landlock_abi):
    box.host("echo old > ../other/input")
    with open(box.other / "input") as source:
        result = box.execute(box.argv("-c", "echo new > /proc/self/fd/0"), stdin=source)
    assert (result.returncode != 0) == ((box.other / "input").read_text() == "old\n") == (landlock_abi >= 2)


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
