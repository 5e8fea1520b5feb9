"""No lack of threads or memory, and no file or descriptor that hangs, ends or holds up the other clients."""

import contextlib
import os
import resource
import signal
import socket
import struct

import pytest

from support.bulk import MIB
from support.bystander import Bystander
from support.programs import output_of
from support.waiting import wait_until
from support.wire import request

LOOPBACK = {"allowedDomains": ["127.0.0.1"]}
# Otherwise glibc reserves 64 MiB at a thread's first allocation, and which threads have made one is chance.
ONE_HEAP = {"MALLOC_ARENA_MAX": "1"}


@contextlib.contextmanager
def little_room(proxy, room):
    """In its address space, where a new thread needs 8 MiB."""
    limits = resource.prlimit(proxy.process.pid, resource.RLIMIT_AS)
    resource.prlimit(proxy.process.pid, resource.RLIMIT_AS, (proxy.memory("VmSize") + room, limits[1]))
    yield
    resource.prlimit(proxy.process.pid, resource.RLIMIT_AS, limits)


@contextlib.contextmanager
def stopped(process):
    process.send_signal(signal.SIGSTOP)
    try:
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        yield
    finally:
        process.send_signal(signal.SIGCONT)


@pytest.mark.weighs_memory
def test_a_reload_and_the_first_audit_line_need_no_new_thread(appliance, origin):
    proxy = appliance(options={"env": ONE_HEAP}, network=LOOPBACK)
    with little_room(proxy, 4 * MIB):
        assert proxy.reload()
        assert proxy.get(origin.url()).status == 200
        wait_until(lambda: "completed" in proxy.audit_path.read_text())


@pytest.mark.weighs_memory
def test_a_lack_of_memory_ends_only_the_connections_that_meet_it(appliance, keep):
    proxy = appliance(options={"workers": 1, "env": ONE_HEAP}, network=LOOPBACK, limits={"headBytes": MIB})
    bystander = Bystander(proxy, keep)
    with little_room(proxy, 2 * MIB):
        crowd = [proxy.client() for _ in range(200)]
        for client in crowd:
            with contextlib.suppress(ConnectionError):
                client.send(b"GET http://127.0.0.1/ HTTP/1.1\r\nX: " + b"x" * 900_000)
        wait_until(lambda: not all(client.is_quiet() for client in crowd))
        bystander.assert_tunnel_works()
        for client in crowd:
            client.reset()
    bystander.assert_served()


def test_a_reload_that_hangs_holds_up_neither_clients_nor_the_end(appliance, keep):
    proxy = appliance(network=LOOPBACK)
    bystander = Bystander(proxy, keep)
    proxy.settings.unlink()
    os.mkfifo(proxy.settings)
    proxy.process.send_signal(signal.SIGHUP)
    with open(proxy.settings, "w"):  # It opens when the proxy has, which then waits for text.
        bystander.assert_served()
        assert proxy.stop() == 0


@pytest.fixture
def remote_directory(tmp_path, spawn):
    """A directory of FUSE, and the server without which every use of it hangs."""
    source, mounted = tmp_path / "source", tmp_path / "mounted"
    for directory in source, mounted:
        directory.mkdir()
    server = spawn("bindfs", "-f", "-o", "attr_timeout=0,entry_timeout=0", source, mounted)
    wait_until(mounted.is_mount)
    yield mounted, server
    output_of("umount", "-l", mounted)


def test_a_secrets_file_that_hangs_holds_up_only_its_own_requests(remote_directory, terminating, tls_origin, keep):
    directory, server = remote_directory
    (directory / "token").write_text("made-up-secret")
    inject = [{"hosts": ["origin.test"], "file": str(directory / "token"), "as": "bearer"}]
    proxy = terminating({"tlsTerminate": {"excludeDomains": ["127.0.0.1"]}}, options={"workers": 1},
                        credentials={"inject": inject})
    bystander = Bystander(proxy, keep)
    with stopped(server):
        waiting = [proxy.client() for _ in range(10)]
        for client in waiting:
            client.send(request(tls_origin.url(host="origin.test")))
        assert waiting[-1].is_quiet(0.2)
        bystander.assert_served()
    assert [client.read_response().status for client in waiting] == [200] * 10


def test_a_hosts_file_that_hangs_stays_as_it_was(remote_directory, appliance, origin):
    directory, server = remote_directory
    (directory / "hosts").write_text("127.0.0.1 c.test\n")
    own_hosts = ["unshare", "--mount", "sh", "-c", f'mount --bind {directory}/hosts /etc/hosts && exec "$@"', "sh"]
    proxy = appliance(options={"prefix": own_hosts}, network={"allowedDomains": ["c.test", "127.0.0.1"]})
    with stopped(server):
        assert proxy.get(origin.url(host="c.test")).status == 200


@pytest.mark.parametrize("opening", [b"GET", request("127.0.0.1:9", method="CONNECT")])
def test_a_descriptor_that_is_slow_to_close_stalls_no_worker(appliance, tmp_path, listener, keep, opening):
    listeners = [{"name": "main", "address": "127.0.0.1:0"}, {"name": "local", "address": f"unix:{tmp_path}/s"}]
    proxy = appliance(options={"workers": 1}, network=LOOPBACK, listeners=listeners)
    bystander, sender = Bystander(proxy, keep), proxy.client(proxy.addresses[1])
    with stopped(proxy.process), socket.create_connection((listener.host, listener.port)) as slow:
        slow.setblocking(False)
        with contextlib.suppress(BlockingIOError):
            while True:
                slow.send(bytes(1 << 16))
        slow.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 60))
        socket.send_fds(sender.socket, [opening], [slow.fileno()])
    assert sender.read_to_any_end() == b""
    bystander.assert_served()
    listener.close()
