"""Who may attach to a shared proxy, and that a launcher which breaks the protocol harms only itself."""

import contextlib
import json
import os
import signal
import socket
import struct

import pytest
from support.clients import Client
from support.waiting import wait_until

NETWORK = {"allowedDomains": ["a.test", "127.0.0.1"]}
KNOCK = """
import socket, sys
channel = socket.socket(socket.AF_UNIX)
channel.connect(sys.argv[1])
print(channel.recv(4096)[4:].decode())
"""


@pytest.fixture
def proxy(share):
    return share("a.test")


@pytest.fixture
def assert_serves(proxy, origin):
    def check():
        assert proxy.ok(proxy.probe(origin.url(host="a.test")), network=NETWORK) == "200\n"

    return check


@pytest.fixture
def connect(proxy, keep, control_frames):
    """Makes the test a launcher."""
    class MockLauncher(control_frames):
        def attach(self, sockets, roles=("http",), settings=None, **members):
            frame = self.frame("attach", settings=json.dumps(settings or {"network": NETWORK}),
                               sockets=[{"role": role, "port": 1} for role in roles], **members)
            self.send_with(frame, sockets)
            return self.next()

        def send_with(self, data, sockets):
            socket.send_fds(self.socket, [data], [each.fileno() for each in sockets])

    def connect(welcomed=True):
        launcher = keep(MockLauncher(socket.socket(socket.AF_UNIX)))
        launcher.socket.connect(str(proxy.path))
        assert not welcomed or launcher.next()["t"] == "welcome"
        return launcher

    return connect


def test_the_users_id_selects_the_workload(box, share, origin):
    def workload(name, user):
        network = {"allowedDomains": [f"{name}.test", "127.0.0.1"]}
        return {"name": name, "match": {"userIds": [user]}, "network": network}

    user = box.root.stat().st_uid
    proxy = share(top={"network": {}, "workloads": [workload("a", 12345), workload("b", user)]})
    assert proxy.ok(proxy.probe(origin.url(host="a.test"), origin.url(host="b.test")), "--proxy-policy") == "403 200\n"
    proxy.reload({"workloads": [workload("a", 12345)]})
    result = proxy.run("echo ran")
    assert (result.returncode, result.stdout) == (1, "") and f"matches user {user}" in result.stderr


@pytest.mark.parametrize("box", ["ordinary"], indirect=True)
def test_the_sockets_permissions_keep_launchers_out(share):
    proxy = share(umask=0o077)
    assert proxy.path.stat().st_mode & 0o077 == 0 and proxy.ok("echo ran") == "ran\n"
    proxy.path.chmod(0o500)
    result = proxy.run("echo ran")
    assert (result.returncode, result.stdout) == (1, "") and "Permission denied" in result.stderr


def test_only_a_peer_in_the_proxys_namespaces_is_welcome(box, proxy):
    def answer(*prefix):
        result = box.execute([*prefix, "python3", "-c", KNOCK, proxy.path])
        assert result.returncode == 0, result
        return json.loads(result.stdout)

    assert answer()["t"] == answer(*box.prefix)["t"] == "welcome"
    open_sockets = {"allowAllUnixSockets": True}
    assert "network namespace" in answer(*box.argv(network=open_sockets))["message"]
    assert "network namespace" in answer(*proxy.argv(network=open_sockets))["message"]
    assert "network namespace" in answer("unshare", "--net")["message"]
    for user in [], box.prefix:
        for mapping in "--user", "--map-current-user":
            assert "user namespace" in answer(*user, "unshare", mapping)["message"]
    assert proxy.metric("srt_proxy_attachments_refused_total") == 7


def test_a_user_has_only_so_many_attachments(share):
    proxy = share(top={"limits": {"attachmentsPerUser": 2}})
    running = [proxy.start("read") for _ in range(2)]
    result = proxy.run("echo ran")
    assert (result.returncode, result.stdout) == (1, "") and "limits.attachmentsPerUser" in result.stderr
    running[0].communicate()
    wait_until(lambda: proxy.run("echo ran").stdout == "ran\n")


def test_descriptors_of_the_wrong_kind_are_refused(proxy, connect, keep, listener, assert_serves):
    before = proxy.descriptors()
    unix = keep(socket.create_server(str(proxy.path) + "-other", family=socket.AF_UNIX))
    udp, idle = keep(socket.socket(type=socket.SOCK_DGRAM)), keep(socket.socket())
    for role, sent, cause in [
            *(("http", each, "TCP listener") for each in (keep(open(os.devnull)), unix, udp, idle)),
            ("dnsDatagrams", listener.socket, "not UDP"), ("localPort", listener.socket, "lead to itself"),
            ("published", listener.socket, "does not publish"), ("socketSource", unix, "does not publish"),
            ("novel", listener.socket, "malformed")]:
        assert cause in connect().attach([sent], [role])["message"], role
    wait_until(lambda: proxy.descriptors() == before)
    assert_serves()


def test_descriptors_in_the_wrong_number_are_refused(proxy, connect, listener, assert_serves):
    before, one = proxy.descriptors(), [listener.socket]
    assert "named 1 sockets and sent 2" in connect().attach(one * 2)["message"]
    assert "named 2 sockets and sent 1" in connect().attach(one, ["http", "socks"])["message"]
    assert connect().attach(one * 17)["t"] == "error"
    flooding = connect()
    flooding.send((1000).to_bytes(4, "big"))
    for _ in range(768 // 16 + 1):
        flooding.send_with(b" ", one * 16)
    assert "too many" in flooding.next()["message"]
    late = connect()
    assert late.attach(one)["t"] == "ready"
    late.send_with(b"\0", one)
    assert "too many" in late.next()["message"]
    wait_until(lambda: proxy.descriptors() == before)
    assert_serves()


def test_a_bad_frame_ends_only_its_channel(connect, control_frames, assert_serves):
    for sent, cause in [(control_frames.frame("attach", proto=2), "version 1"),
                        (control_frames.frame("update"), "attach was due"),
                        (control_frames.frame("attach", settings="{"), "not JSON"),
                        (b"\0\0\0\4junk", "launcher"), (b"GET / HTTP/1.1\r\n\r\n", "over the limit")]:
        launcher = connect()
        launcher.send(sent)
        assert cause in launcher.next()["message"] and launcher.read_some() == b""
    connect().send(b"\0\0")
    assert_serves()


def test_the_proxy_itself_refuses_what_is_the_operators(box, connect, listener):
    os.mkfifo(fifo := str(box.other / "fifo"))  # Reading it would hang.
    inject = [{"hosts": ["a.test"], "file": fifo, "as": "bearer"}]
    for key, settings in {
            "parentProxy": {"network": {"parentProxy": {"http": listener.url()}}},
            "mitmProxy": {"network": {"mitmProxy": {"socketPath": fifo, "domains": ["a.test"]}}},
            "httpProxyPort": {"network": {"httpProxyPort": listener.port}},
            "socksProxyPort": {"network": {"socksProxyPort": listener.port}},
            "caCertPath": {"network": {"tlsTerminate": {"caCertPath": fifo, "caKeyPath": fifo}}},
            "inject": {"network": {**NETWORK, "tlsTerminate": {}}, "credentials": {"inject": inject}},
            "mode": {"network": NETWORK, "mode": "report"}}.items():
        for inherit in False, True:
            answer = connect().attach([listener.socket], settings=settings, inherit=inherit)
            assert f"{key} is for a shared proxy's operator" in answer["message"]


def test_a_listener_that_is_made_to_block_holds_up_nobody_else(proxy, connect, keep, listener, origin, assert_serves):
    assert_serves()
    wait_until(lambda: proxy.attached() == 0)
    before, launcher = proxy.descriptors(), connect()
    # Named twice, it is found ready twice for each connection, and the second accept() waits.
    assert launcher.attach([listener.socket] * 2, ["http"] * 2)["t"] == "ready"
    os.set_blocking(listener.socket.fileno(), True)
    with Client((listener.host, listener.port)) as client:
        assert client.get(origin.url(host="a.test")).status == 200
    assert_serves()
    launcher.close()
    wait_until(lambda: proxy.descriptors() <= before)


@pytest.fixture
def slow_to_close(listener):
    """A socket whose last close() waits for a minute, since its peer takes nothing."""
    sock = socket.create_connection((listener.host, listener.port))
    sock.setblocking(False)
    with contextlib.suppress(BlockingIOError):
        while True:
            sock.send(bytes(1 << 16))
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 60))
    return sock


@contextlib.contextmanager
def stopped(proxy):
    proxy.process.send_signal(signal.SIGSTOP)
    try:
        os.waitid(os.P_PID, proxy.process.pid, os.WSTOPPED)
        yield
    finally:
        proxy.process.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("position", [1, 17])
def test_a_descriptor_that_is_slow_to_close_holds_up_nobody(proxy, connect, slow_to_close, keep, assert_serves,
                                                            position):
    launcher = connect()
    with stopped(proxy), slow_to_close:
        launcher.send_with(launcher.frame("junk"), [keep(open(os.devnull))] * (position - 1) + [slow_to_close])
    assert launcher.next()["t"] == "error"
    assert_serves()


def test_nor_does_one_from_a_peer_that_is_turned_away(proxy, connect, slow_to_close):
    proxy.reload({"network": NETWORK, "limits": {"attachmentsPerUser": 1}})
    connect()
    with stopped(proxy), slow_to_close:
        launcher = connect(welcomed=False)
        launcher.send_with(b"\0", [slow_to_close])
    assert "attachmentsPerUser" in launcher.next()["message"]
    assert proxy.attached() == 1
