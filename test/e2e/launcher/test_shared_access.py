"""Who may attach to a shared proxy, and that a launcher which breaks the protocol harms only itself."""

import base64
import contextlib
import json
import os
import signal
import socket
import struct
from concurrent.futures import ThreadPoolExecutor

import pytest
from support.clients import Client
from support.http2 import Peer, offering
from support.isolation import enter_new_network
from support.waiting import wait_until
from support.wire import Cut, request, response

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
            sent = socket.send_fds(self.socket, [data], [each.fileno() for each in sockets])
            if sent < len(data):
                self.send(data[sent:])

    def connect(welcomed=True):
        launcher = keep(MockLauncher(socket.socket(socket.AF_UNIX)))
        launcher.socket.connect(str(proxy.path))
        assert not welcomed or launcher.next()["t"] == "welcome"
        return launcher

    return connect


@pytest.fixture
def inside(keep):
    """A `socket` that listens in a network of its own, as a sandbox's does, and a way to make a `client` of it."""
    class Inside:
        def __init__(self):
            self._thread = keep(ThreadPoolExecutor(max_workers=1, initializer=enter_new_network))
            self.socket = keep(self._thread.submit(socket.create_server, ("127.0.0.1", 0)).result())

        def client(self):
            return keep(self._thread.submit(Client, self.socket.getsockname()).result())

    return Inside()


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
            ("dnsDatagrams", listener.socket, "not UDP"),
            ("published", listener.socket, "does not publish"), ("socketSource", unix, "does not publish"),
            ("novel", listener.socket, "malformed")]:
        assert cause in connect().attach([sent], [role])["message"], role
    wait_until(lambda: proxy.descriptors() == before)
    assert_serves()


def test_a_socket_in_the_proxys_own_network_is_refused(connect, keep, listener):
    for role in "http", "socks", "redirected", "dnsStreams", "localPort", "dnsDatagrams":
        sent = keep(socket.socket(type=socket.SOCK_DGRAM)) if role == "dnsDatagrams" else listener.socket
        assert "led to itself" in connect().attach([sent], [role])["message"], role


def test_descriptors_in_the_wrong_number_are_refused(proxy, connect, inside, assert_serves):
    before, one = proxy.descriptors(), [inside.socket]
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


def test_the_proxy_itself_refuses_what_is_the_operators(box, connect, listener, inside):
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
            answer = connect().attach([inside.socket], settings=settings, inherit=inherit)
            assert f"{key} is for a shared proxy's operator" in answer["message"]


def test_a_listener_that_is_made_to_block_holds_up_nobody_else(proxy, connect, inside, origin, assert_serves):
    assert_serves()
    wait_until(lambda: proxy.attached() == 0)
    before, launcher = proxy.descriptors(), connect()
    # Named twice, it is found ready twice for each connection, and the second accept() waits.
    assert launcher.attach([inside.socket] * 2, ["http"] * 2)["t"] == "ready"
    os.set_blocking(inside.socket.fileno(), True)
    with inside.client() as client:
        assert client.get(origin.url(host="a.test")).status == 200
    assert_serves()
    launcher.close()
    wait_until(lambda: proxy.descriptors() <= before)


def test_a_launcher_is_told_if_its_last_connections_may_have_been_left(connect, inside, origin):
    def last_word():
        """None if no accept() lost the race for the connection."""
        inside.socket.listen()
        launcher = connect()
        assert launcher.attach([inside.socket] * 4, ["http"] * 4)["t"] == "ready"
        os.set_blocking(inside.socket.fileno(), True)
        assert inside.client().get(origin.url(host="a.test")).status == 200
        launcher.socket.shutdown(socket.SHUT_WR)
        with contextlib.suppress(Cut):
            return launcher.next()

    assert wait_until(last_word)["message"] == "the last connections were not accepted in time"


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


SECRET = "made-up-secret-0123456789"


def masked(secrets, **more):
    """An entry of an attach, from a dictionary of sentinels and their values."""
    return {"secrets": [{"sentinel": sentinel, "real": base64.b64encode(real.encode()).decode()}
                        for sentinel, real in secrets.items()], **more}


@pytest.fixture
def attach(connect, inside):
    def attach(*entries, aws_keys=(), **network):
        settings = {"network": {**NETWORK, **network}, "credentials": {"allowPlaintextInject": True}}
        return connect().attach([inside.socket], settings=settings, masked=entries, awsKeys=aws_keys)

    return attach


class TestStandInsThatALauncherChooses:
    @pytest.fixture
    def proxy(self, box, share, ca, hosts):
        hosts.set("origin.test", "127.0.0.1")
        token, roots = box.root / "token", box.root / "roots.pem"
        token.write_text(SECRET)
        roots.write_bytes(ca.cert_path.read_bytes())
        return share("origin.test", network={"tlsTerminate": {}}, flags=["--upstream-ca", roots],
                     top={"credentials": {"inject": [{"hosts": ["origin.test"], "file": str(token), "as": "bearer"}]}})

    @pytest.fixture
    def enter(self, attach, inside, ca, tls_origin):
        def enter(secrets, protocol="http/1.1"):
            context = offering(ca.client_context(), protocol)
            ready = attach(masked(secrets), allowedDomains=["origin.test", "127.0.0.1"])
            context.load_verify_locations(cadata=ready["caCertificate"])
            client = inside.client()
            assert client.connect(f"origin.test:{tls_origin.port}").status == 200
            return client.start_tls(context, server_hostname="origin.test")

        return enter

    @pytest.mark.parametrize("field, secrets", [
        ("X-Content-Type-Options: nosniff", {"Content-Encoding": "X-Content-Type-Options"}),
        ("Content-Encoding: identity, identity", {"gzip": "identity, identity"})], ids=["name", "value"])
    def test_they_cannot_turn_off_the_hiding_of_the_operators_secret(self, enter, tls_origin, field, secrets):
        tls_origin.reply("/", response(field, body=SECRET.encode()))
        answer = enter(secrets).exchange(request("/", "Host: origin.test"))
        assert answer.body == b"*" * len(SECRET)
        assert answer.header("X-Content-Type-Options") is None and answer.header("Content-Encoding") != "nosniff"

    def test_they_are_not_looked_for_in_an_upgrade(self, enter, tls_origin):
        client = enter({"Upgrade": "Content-Length, Host", "websocket": "h2c"})
        client.exchange(request("/", "Host: origin.test", "Connection: upgrade", "Upgrade: websocket"))
        assert [tls_origin.requests[0].header(name) for name in ("Connection", "Upgrade")] == ["Upgrade", "websocket"]

    def test_nor_in_the_wish_for_trailers(self, enter, tls_origin):
        Peer(enter({"TE": "Transfer-Encoding", "trailers": "gzip"}, "h2")).get("/", ("te", "trailers"))
        assert [tls_origin.requests[0].header(name) for name in ("Connection", "TE")] == ["TE", "trailers"]

    @pytest.mark.parametrize("sentinel", ["s" * 100_000, "a\r\nb: c"], ids=["too long", "a line break"])
    def test_a_head_that_they_do_not_fit_is_502(self, enter, tls_origin, sentinel):
        tls_origin.reply("/", response(*(f"X-{n}: 0123456789abcdef" for n in range(3))))
        answer = enter({sentinel: "0123456789abcdef"}).exchange(request("/", "Host: origin.test"))
        assert answer.status == 502 and b"do not fit" in answer.body


def test_a_launcher_brings_only_so_much(attach):
    def rules(count, path=""):
        return [f"a.test/{n}{path}" for n in range(count)]

    big = masked({"s" * 100_000: "x"})
    for answer, limit in [
            (attach(denyRead=rules(1025)), "1024 targets"),
            (attach(denyRead=[{"path": rules(32), "unless": rules(32)}]), "1024 targets"),
            (attach(denyRead=rules(1, "x" * 1024)), "1024 bytes in a rule"),
            (attach(denyRead=rules(5, "*a" * 500)), "4096 bytes of wildcard"),
            (attach(deniedDomains=[f"a.test:{n + 1}" for n in range(65)]), "64 different ports"),
            (attach(masked({f"s{n}": "x" for n in range(1025)})), "1024 secrets"),
            (attach(big, big, big), "262144 bytes of secrets"),
            (attach(big, aws_keys=[{"id": 0, "secret": 0}]), "262144 bytes of secrets")]:
        assert limit in answer["message"]
    assert attach(big, big, denyRead=rules(1024, "/*"))["t"] == "ready"


def test_a_wide_class_in_a_rule_costs_no_more_than_a_narrow_one(proxy, attach):
    before = proxy.cpu_seconds()
    assert attach(denyRead=["a.test/" + "[!-\U0010ffff]" * 100] * 4)["t"] == "ready"
    assert proxy.cpu_seconds() - before < 0.5


def test_a_sentinel_inside_a_long_one_cannot_keep_the_proxy_busy(attach, inside, origin):
    attach(masked({"a": "b", "a" * 10_000 + "c": "d"}, hosts=["127.0.0.1"], injectInto=["body"]))
    assert inside.client().exchange(request(origin.url(), method="POST", body=b"a" * 50_000)).status == 403


def test_tables_of_secrets_make_room_for_others_unless_they_are_in_use(dns, proxy, attach, inside, listener):
    names = [f"h{n}.test" for n in range(32)]
    for name in names:
        dns.set(name, "127.0.0.1")
    network = {"allowedDomains": [*names, "127.0.0.1"]}
    proxy.reload({"network": network})
    attach(masked({"s" * 125_000: SECRET}, hosts=names, injectInto=["headers", "body"]),
           *(masked({name: "y"}, hosts=[name]) for name in names), **network)
    clients, servers = [inside.client() for _ in names], []
    for client, name in zip(clients, names[:-1]):
        client.send(request(listener.url(host=name)))
        servers.append(listener.accept())
    assert "in use at once" in clients[-1].get(listener.url(host=names[-1])).body.decode()
    servers[0].send(response())
    assert clients[0].read_response().status == 200
    clients[0].send(request(listener.url(host=names[-1])))
    assert listener.accept().read_request_head().header("Host").startswith(names[-1])
