"""Real clients behind the private proxy."""

import os
import signal
import socket
import stat

import pytest
from support import isolation
from support.commands import ask
from support.waiting import wait_until

pytestmark = pytest.mark.usefixtures("names")

ALLOW = {"allowedDomains": ["origin.test", "127.0.0.1"]}
PROBE = "curl -sS -o /dev/null -w '%{http_code}\\n' http://other.test/"


@pytest.mark.parametrize("client", [
    "curl -fsS",
    "curl -fsS --proxytunnel",
    "curl -fsS --proxy $FTP_PROXY",
    "curl -fsS --proxy 'http://[::1]:3128'",
    "python3 -c 'import sys, urllib.request as r; print(r.urlopen(sys.argv[1]).read().decode(), end=\"\")'",
])
def test_client_reaches_only_the_allowed_origin(box, origin, client):
    assert box.ok(f"{client} {origin.url(host='origin.test')}", network=ALLOW) == origin.GREETING.decode()
    assert box.run(f"{client} {origin.url(host='other.test')}", network=ALLOW).returncode != 0
    assert len(origin.requests) == 1


def listeners_of(pid):
    copy_descriptor, handle = 438, os.pidfd_open(pid)
    copies = [isolation.libc.syscall(copy_descriptor, handle, int(fd), 0) for fd in os.listdir(f"/proc/{pid}/fd")]
    copies = [copy for copy in copies if copy >= 0]
    sockets = [socket.socket(fileno=os.dup(copy)) for copy in copies if stat.S_ISSOCK(os.fstat(copy).st_mode)]
    for fd in (handle, *copies):
        os.close(fd)
    listeners = [each for each in sockets if each.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN)]
    return [each for each in listeners if each.family != socket.AF_UNIX]


def test_the_connection_that_starts_the_proxy_is_not_held_up_by_nagle(box):
    launcher = box.start("echo up; read -r")
    wait_until(lambda: listeners_of(launcher.pid))
    assert all(each.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY) for each in listeners_of(launcher.pid))


def test_git_clones_only_from_the_allowed_origin(box, git_origin):
    clone = f"git clone -q {git_origin.url('/repo.git', 'origin.test')}; cat repo/README"
    assert box.ok(clone, network=ALLOW) == git_origin.README
    assert "403" in box.run(f"git clone {git_origin.url('/repo.git', 'other.test')} second", network=ALLOW).stderr


def test_ssh_goes_through_the_relay(box, listener):
    process = box.spawn(box.argv("-c", f"$GIT_SSH -p {listener.port} origin.test", network=ALLOW))
    with listener.accept() as server:
        assert server.read(8) == b"SSH-2.0-"
    assert process.wait() == 255
    assert "the proxy refused other.test:22: 403" in box.run("$GIT_SSH other.test").stderr


def test_relay_carries_bulk_data_both_ways(box, echo):
    data = os.urandom(8 << 20)
    argv = box.argv(str(box.bin / "srt-launch"), "--relay", f"origin.test:{echo.port}", network=ALLOW)
    assert box.execute(argv, input=data, text=False).stdout == data


def test_relay_lets_its_client_write_after_the_server_has_ended(box, listener):
    relay = f"{box.bin}/srt-launch --relay origin.test:{listener.port}"
    script = f"mkfifo back; (cat back; sleep 0.1; echo late && echo written >&2) | (exec {relay} > back) & wait"
    process = box.start(f"echo up; {script}", network=ALLOW)
    listener.accept().close()
    assert process.communicate(timeout=30)[1] == "written\n"


def test_proxy_starts_at_the_first_connection_and_its_death_refuses_later_ones(box):
    process = box.start(f"echo up; while read; do {PROBE}; done")
    assert "srt-proxy" not in box.children(process.pid).values()
    assert ask(process) == "403"
    proxy, = (pid for pid, name in box.children(process.pid).items() if name == "srt-proxy")
    os.kill(proxy, signal.SIGKILL)
    assert "srt-proxy has ended" in process.stderr.readline()
    assert ask(process) == "000"


def test_proxy_starts_first_when_a_loader_variable_is_set(box):
    box.env["LD_LIBRARY_PATH"] = str(box.project)
    assert "srt-proxy" in box.children(box.start("echo up; read").pid).values()


def test_the_message_of_a_failing_proxy_is_shown(box, own_programs):
    (box.bin / "srt-proxy").write_text("#!/bin/sh\necho 'no luck' >&2; exit 2\n")
    result = box.run(PROBE)
    assert result.stdout == "000\n" and "no luck" in result.stderr
    box.env["LD_LIBRARY_PATH"] = str(box.project)
    result = box.run("echo ran")
    assert (result.returncode, result.stdout) == (1, "") and "no luck" in result.stderr
