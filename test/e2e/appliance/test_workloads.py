"""Who a client is taken to be, and that workloads stay apart."""

import base64
import select
import socket
import ssl
import struct

import pytest
from cryptography import x509

from support.ca import Authority
from support.clients import LOGIN, NO_LOGIN, Client, socks_request
from support.programs import SRT_PROXY, output_of, run
from support.servers import Origin
from support.waiting import PATIENCE, wait_until
from support.wire import Connection, request, response


@pytest.fixture
def reaches(origin):
    """reaches(client) lists which of the two names it may use, or gives the status that refused it for who it is."""
    def reaches(connect, *headers):
        answers = {name: connect().get(origin.url(host=name), *headers) for name in ("a.test", "b.test")}
        return [name for name, answer in answers.items() if answer.status == 200] or answers["a.test"].status
    return reaches


def basic(user, password):
    return "Proxy-Authorization: Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


@pytest.fixture(scope="module")
def login():
    return dict(line.split(": ") for line in output_of(SRT_PROXY, "password").splitlines())


def test_machines_in_their_own_namespaces_get_their_own_policies(appliance, workload, machine, origin):
    machines = {number: machine(number).prefix for number in (1, 2, 3)}
    proxy = appliance(listeners=[{"name": "all", "address": "0.0.0.0:0"}], workloads=[
        workload("one", "a.test", sources=["198.18.1.0/24"]), workload("two", "b.test", sources=["198.18.2.0/24"])])
    statuses = {number: [output_of(*inside, "curl", "-so", "/dev/null", "-w", "%{http_code}", "-x",
                                   f"http://198.18.{number}.1:{proxy.port}", origin.url(host=name))
                         for name in ("a.test", "b.test")] for number, inside in machines.items()}
    assert statuses == {1: ["200", "403"], 2: ["403", "200"], 3: ["403", "403"]}
    assert proxy.metric("srt_proxy_decisions_total", workload="two", outcome="allow") == 1
    assert proxy.metric("srt_proxy_decisions_total", reason="no_workload") == 2


def test_a_listener_names_a_workload(appliance, workload, reaches, tmp_path):
    listeners = [{"name": "tcp", "address": "127.0.0.1:0"}, {"name": "local", "address": f"unix:{tmp_path}/s"}]
    proxy = appliance(listeners=listeners, workloads=[
        workload("one", "a.test", listeners=["tcp"]), workload("two", "b.test", listeners=["local"])])
    assert [reaches(lambda: proxy.client(address)) for address in proxy.addresses] == [["a.test"], ["b.test"]]


def test_a_password_names_a_workload_over_http(appliance, workload, reaches, login, origin):
    proxy = appliance(workloads=[workload("one", "a.test", passwordHash=login["passwordHash"])])
    assert reaches(proxy.client, basic("one", login["password"])) == ["a.test"]
    assert origin.requests[0].header("Proxy-Authorization") is None
    assert reaches(proxy.client) == 407
    for user, password in ("one", "wrong"), ("two", login["password"]), ("one", login["passwordHash"]):
        assert reaches(proxy.client, basic(user, password)) == 407
    assert proxy.get(origin.url()).header("Proxy-Authenticate").startswith("Basic ")
    assert login["password"] not in str(proxy.audit("decision"))


@pytest.mark.parametrize("scheme", ["http", "socks5h"])
def test_curl_logs_in(appliance, workload, login, origin, scheme):
    proxy = appliance(workloads=[workload("one", "a.test", user="u", passwordHash=login["passwordHash"]),
                                 workload("rest")])
    codes = [run("curl", "-fspx", proxy.url(scheme), "-U", f"u:{password}", origin.url(host=host)).returncode == 0
             for password, host in ((login["password"], "a.test"), ("wrong", "127.0.0.1"))]
    assert codes == [True, False], "a wrong password must not fall through to the next workload"


def test_socks_without_a_login_is_refused(appliance, workload, login, echo):
    proxy = appliance(workloads=[workload("one", passwordHash=login["passwordHash"])])
    assert proxy.client().socks("127.0.0.1", echo.port, methods=[NO_LOGIN]) == 2
    client = proxy.client()
    client.send(bytes([5, 1, LOGIN]) + b"\x01\x03one\x01x" + socks_request("127.0.0.1", echo.port))
    assert client.read_to_end() == b"\x05\x02\x01\x01"
    assert not echo.was_dialled()


def test_nothing_of_one_workload_serves_another(appliance, workload, login, origin, tls_origin, ca, hosts):
    hosts.set("origin.test", "127.0.0.1")
    one, rest = workload("one", "origin.test", passwordHash=login["passwordHash"]), workload("rest", "origin.test")
    one["network"]["tlsTerminate"] = rest["network"]["tlsTerminate"] = {}
    one["credentials"] = {"inject": [
        {"hosts": ["origin.test"], "env": "TOKEN", "as": "bearer"},
        {"hosts": ["origin.test"], "env": "TOKEN", "as": "placeholder", "placeholder": "PLACEHOLDER"}]}
    proxy = appliance("--upstream-ca", ca.cert_path, options={"workers": 1, "env": {"TOKEN": "made-up"}},
                      workloads=[one, rest])
    client, logged_in = proxy.client(), basic("one", login["password"])
    assert client.get(origin.url(), logged_in).status == proxy.get(origin.url()).status == 200
    assert [seen.connection for seen in origin.requests] == [1, 2]
    assert client.get(origin.url()).status == 403

    for headers in [logged_in], []:
        assert proxy.get(tls_origin.url(host="origin.test"), "X-Key: PLACEHOLDER", *headers).status == 200
    assert [(seen.connection, seen.header("Authorization"), seen.header("X-Key")) for seen in tls_origin.requests] == [
        (1, "Bearer made-up", "made-up"), (2, None, "PLACEHOLDER")]


@pytest.mark.needs_speed
def test_a_workload_whose_lookups_go_unanswered_leaves_some_for_others(appliance, workload, dns, origin):
    proxy = appliance(options={"workers": 1}, workloads=[workload("slow", "*.slow.test", sources=["127.0.0.2"]),
                                                         workload("rest", "good.test")])

    def ask(number):
        client = Connection(socket.create_connection(proxy.address, source_address=("127.0.0.2", 0)))
        client.send(request(f"h{number}.slow.test:443", method="CONNECT"))
        return client

    def abandon(numbers):
        clients = [ask(number) for number in numbers]
        wait_until(lambda: proxy.metric("srt_proxy_dns_lookups_total") == numbers.stop)
        for client in clients:
            client.reset()

    dns.set("good.test", "127.0.0.1")
    for number in range(1025):
        dns.set(f"h{number}.slow.test", lose=("A", "AAAA"))
    for first in range(0, 1024, 64):
        abandon(range(first, first + 64))
    with ask(1024) as client:
        assert client.read_response_head().status == 502 and dns.count("h1024.slow.test") == 0
    assert proxy.get(origin.url(host="good.test")).status == 200


def test_a_login_that_was_not_needed_still_counts_once_a_reload_needs_it(appliance, workload, login, echo):
    proxy = appliance(workloads=[workload("one")])
    tunnel = proxy.client()
    tunnel.connect(echo.authority, basic("one", login["password"]))
    assert proxy.reload(workloads=[workload("one", passwordHash=login["passwordHash"])])
    tunnel.send(b"ping")
    assert tunnel.read(4) == b"ping"


def test_a_reload_cuts_the_clients_of_a_balancer_or_an_authority_that_it_drops(appliance, echo, ca, tmp_path_factory):
    def listeners(peer, authority):
        tls = {"certPath": identity, "keyPath": identity, "clientCaPath": str(authority.cert_path)}
        return [{"name": "lb", "address": "127.0.0.1:0", "proxyProtocol": {"from": [peer]}},
                {"name": "tls", "address": "127.0.0.1:0", "tls": tls}]

    identity = str(ca.issue("localhost"))
    proxy = appliance(network={"allowedDomains": ["127.0.0.1"]}, listeners=listeners("127.0.0.1", ca))
    balanced, secure = map(proxy.client, proxy.addresses)
    balanced.send(b"PROXY UNKNOWN\r\n")
    secure.start_tls(ca.client_context(), server_hostname="localhost")
    assert [client.connect(echo.authority).status for client in (balanced, secure)] == [200, 200]
    assert proxy.reload() and proxy.metric("srt_proxy_connections_revoked_total") == 0
    assert proxy.reload(listeners=listeners("127.0.0.9", Authority(tmp_path_factory.mktemp("other"))))
    wait_until(lambda: proxy.metric("srt_proxy_connections_revoked_total") == 2)


def test_a_secret_stays_out_of_reported_requests_and_stays_hidden_over_a_reload(appliance, ca, keep, tmp_path):
    origin, token = keep(Origin(tls=ca.server_context("a.test", "b.test"))), tmp_path / "token"
    token.write_text("the-first-made-up-token")
    origin.reply("/", response(body=token.read_bytes()))
    proxy = appliance("--upstream-ca", ca.cert_path, mode="report",
                      network={"allowedDomains": ["a.test", "127.0.0.1"], "tlsTerminate": {}},
                      credentials={"inject": [{"hosts": ["a.test", "b.test"], "file": str(token), "as": "bearer"}]})
    token.write_text("second")
    assert proxy.reload()
    assert {proxy.get(origin.url(host=host)).body for host in ("a.test", "b.test")} == {b"*" * 23}
    assert [seen.header("Authorization") for seen in origin.requests] == ["Bearer second", None]
    assert proxy.client().exchange(request(origin.url(host="a.test"), method="TRACE")).status == 405


def test_a_secret_goes_only_with_its_own_workload(appliance, workload, login, ca, keep):
    origin = keep(Origin(tls=ca.server_context("a.test")))
    one = workload("one", "a.test", passwordHash=login["passwordHash"])
    one["credentials"] = {"inject": [{"hosts": ["a.test"], "env": "TOKEN", "as": "bearer"}]}
    proxy = appliance("--upstream-ca", ca.cert_path, options={"env": {"TOKEN": "made-up"}},
                      network={"tlsTerminate": {}}, workloads=[one, workload("rest", "a.test")])
    for headers in [basic("one", login["password"])], []:
        proxy.get(origin.url(host="a.test"), *headers)
    assert [seen.header("Authorization") for seen in origin.requests] == ["Bearer made-up", None]


@pytest.mark.parametrize("network", [{"deniedDomains": ["a.test", "127.0.0.1"]}, {"denyRead": ["a.test", "127.0.0.1"]},
                                     {"deniedResolvedAddresses": ["127.0.0.0/8"]}], ids=str)
def test_top_level_denies_bind_a_workload_that_lists_the_host(appliance, workload, origin, network):
    proxy = appliance(network=network, workloads=[{**workload("one", "a.test"), "mode": "report"}])
    assert [proxy.get(origin.url(host=host)).status for host in ("a.test", "127.0.0.1")] == [403, 403]
    assert not origin.was_dialled()


def test_a_client_certificate_names_a_workload(appliance, workload, reaches, ca, tmp_path_factory):
    identity, stranger = str(ca.issue("localhost")), Authority(tmp_path_factory.mktemp("stranger"))
    tls = {"certPath": identity, "keyPath": identity, "clientCaPath": str(ca.cert_path)}
    proxy = appliance(listeners=[{"name": "tls", "address": "127.0.0.1:0", "tls": tls}],
                      workloads=[workload("one", "a.test", clientNames=["one.test"]), workload("rest", "b.test")])

    def holder_of(name, issuer=ca):
        context = ca.client_context()
        if name:
            context.load_cert_chain(issuer.issue(name, usage=x509.ExtendedKeyUsageOID.CLIENT_AUTH))
        return lambda: proxy.client().start_tls(context, server_hostname="localhost")

    assert [reaches(holder_of(name)) for name in ("one.test", "two.test", None)] == [["a.test"], ["b.test"], ["b.test"]]
    with pytest.raises((ssl.SSLError, ConnectionError)):
        reaches(holder_of("one.test", stranger))


def binary_header(command, family, addresses):
    return b"\r\n\r\n\0\r\nQUIT\n" + struct.pack("!BBH", command, family, len(addresses)) + addresses


V4 = socket.inet_aton("192.0.2.1") + bytes(8)


@pytest.mark.parametrize("header, expected", [
    (b"PROXY TCP4 192.0.2.1 192.0.2.9 1 2\r\n", 200),
    (b"PROXY TCP6 2001:db8::1 2001:db8::9 1 2\r\n", 200),
    (b"PROXY TCP4 192.0.2.2 192.0.2.9 1 2\r\n", 403),
    (b"PROXY UNKNOWN\r\n", 403),  # It must not pass for the balancer, whose address the workload also lists.
    (binary_header(0x21, 0x11, V4 + b"\x04\x00\x01x"), 200),
    (binary_header(0x21, 0x21, socket.inet_pton(socket.AF_INET6, "2001:db8::1") + bytes(20)), 200),
    (binary_header(0x20, 0x11, V4), 403),
    (binary_header(0x21, 0x11, V4[:11]), None),
    (binary_header(0x31, 0x11, V4), None),
    (b"PROXY TCP4 2001:db8::1 192.0.2.9 1 2\r\n", None),
    (b"PROXY TCP4 192.0.2.1 192.0.2.9 1 65536\r\n", None),
    (b"PROXY " + b"x" * 120, None),
    (b"", None),
])
def test_a_proxy_header_gives_the_source(appliance, workload, origin, header, expected):
    proxy = appliance(listeners=[{"name": "lb", "address": "127.0.0.1:0", "proxyProtocol": {"from": ["127.0.0.1"]}}],
                      workloads=[workload("one", sources=["192.0.2.1", "2001:db8::1", "127.0.0.1"])])
    client = proxy.client()
    client.trickle(header[:14])
    client.send(header[14:] + request(origin.url(), "Connection: close"))
    assert int(client.read_to_any_end()[9:12] or 0) == (expected or 0)


def test_a_proxy_header_counts_only_from_listed_peers(appliance, workload, origin):
    proxy = appliance(listeners=[{"name": "lb", "address": "127.0.0.1:0", "proxyProtocol": {"from": ["127.0.0.9"]}}],
                      workloads=[workload("one")])
    with Client(proxy.address) as client:
        client.send(b"PROXY TCP4 127.0.0.9 127.0.0.9 1 2\r\n" + request(origin.url()))
        assert client.read_to_any_end() == b""
    wait_until(lambda: proxy.metric("srt_proxy_decisions_total", reason="listener") == 1)  # Counted after the close.


@pytest.mark.parametrize("limits, status, reason", [({"connections": 2}, 503, "connection_limit"),
                                                    ({"newConnectionsPerSecond": 2}, 429, "rate_limit")])
def test_a_workload_at_its_limit_is_refused_and_the_others_carry_on(appliance, workload, echo, limits, status, reason):
    proxy = appliance(listeners=[{"name": name, "address": "127.0.0.1:0"} for name in "ab"],
                      workloads=[workload("busy", listeners=["a"], limits=limits), workload("rest")])
    statuses = [proxy.client().connect(echo.authority).status for _ in range(20)]
    assert statuses[:2] == [200, 200] and status in statuses
    assert proxy.client(proxy.addresses[1]).connect(echo.authority).status == 200
    assert proxy.metric("srt_proxy_decisions_total", workload="busy", reason=reason) == statuses.count(status)


def test_the_overall_limits_can_be_set(appliance, echo, origin):
    proxy = appliance(network={"allowedDomains": ["127.0.0.1"]},
                      limits={"connections": 1, "idleTimeoutMs": 1500, "headBytes": 1024})
    idle = proxy.tunnel("127.0.0.1", echo.port)
    assert proxy.client().read_response().status == 503
    assert idle.read_to_any_end() == b""
    wait_until(lambda: proxy.metric("srt_proxy_connections_open") == 0)
    assert proxy.get(origin.url(), "X: " + "x" * 1024).status == 431


def test_a_workload_cannot_buffer_more_than_its_limit(appliance, workload, tls_origin, ca):
    one = workload("one", limits={"bufferedBytes": 1000})
    one["credentials"] = {"inject": [
        {"hosts": ["127.0.0.1"], "env": "PATH", "as": "placeholder", "placeholder": "PLACEHOLDER",
         "injectInto": ["body"]}]}
    proxy = appliance("--upstream-ca", ca.cert_path, network={"tlsTerminate": {}}, workloads=[one])
    assert [proxy.client().exchange(request(tls_origin.url(), method="PUT", body=bytes(size))).status
            for size in (1000, 1001, 1000)] == [200, 503, 200]


def test_a_body_that_has_been_sent_is_not_counted_while_its_answer_is_awaited(appliance, workload, listener, ca):
    one = workload("one", limits={"bufferedBytes": 1000})
    one["credentials"] = {"inject": [
        {"hosts": ["127.0.0.1"], "env": "PATH", "as": "placeholder", "placeholder": "PLACEHOLDER",
         "injectInto": ["body"]}]}
    proxy = appliance("--upstream-ca", ca.cert_path, network={"tlsTerminate": {}}, workloads=[one])

    def is_forwarded():  # The origin may have the last body a moment before the proxy has let go of it.
        client = proxy.client()
        client.send(request(listener.url(scheme="https"), method="PUT", body=bytes(1000)))
        return listener.socket in select.select([listener.socket, client.socket], [], [], PATIENCE)[0]

    for _ in range(3):
        wait_until(is_forwarded)
        server = listener.accept().start_tls(ca.server_context("127.0.0.1"), server_side=True)
        server.read_request_head()
        assert server.read(1000) == bytes(1000)
