"""Traffic that leaves through another proxy: a parent, a mitmProxy, or one on an external port."""

import base64
import json
import os
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.clients import HOST_UNREACHABLE, NOT_ALLOWED, SUCCEEDED, socks_request
from support.daemons import is_listening
from support.isolation import as_ordinary_user
from support.programs import SRT_PROXY, output_of, run
from support.servers import Listener, Origin
from support.waiting import PATIENCE, wait_until
from support.wire import Connection, request, response

REMOTE = "remote.test"  # Only a parent can resolve it.
LOGIN, PASSWORD = "pat:s3cr%40t", "s3cr@t"
BASIC = "Basic " + base64.b64encode(f"pat:{PASSWORD}".encode()).decode()
ESTABLISHED = response(body=None)


@pytest.fixture
def parent(keep):
    """The test plays the parent's part."""
    return keep(Listener())


@pytest.fixture
def start(start_proxy, ca):
    def start(url=None, env=None, allow=(REMOTE,), terminate=False, **network):
        if url:
            network["parentProxy"] = {"http": url}
        if terminate:
            network["tlsTerminate"] = ca.as_settings
        return start_proxy("--debug", "--upstream-ca", ca.cert_path, allow=allow, network=network, env=env)

    return start


def with_login(authority, login=LOGIN):
    return f"http://{login}@{authority}"


def begin(proxy, protocol, host=REMOTE, port=80):
    """A client that has asked for a destination, and not yet read the answer."""
    client = proxy.client()
    if protocol == "socks":
        client.socks_greet()
        client.send(socks_request(host, port))
    elif protocol == "connect":
        client.send(request(f"{host}:{port}", "Proxy-Authorization: Basic b3du", method="CONNECT"))
    else:
        client.send(request(f"http://{host}:{port}/a?b", "Proxy-Authorization: Basic b3du"))
    return client


def outcome(client, protocol):
    return client.read_socks_reply() if protocol == "socks" else client.read_response_head().status


def carry(client, upstream, protocol):
    """Plays a willing parent for what `begin` asked, and returns the request that it got."""
    seen = upstream.read_request_head()
    assert seen.start_line == (f"GET http://{REMOTE}/a?b HTTP/1.1" if protocol == "http"
                               else f"CONNECT {REMOTE}:80 HTTP/1.1")
    upstream.send(response(body=b"first") if protocol == "http" else ESTABLISHED + b"first")
    assert outcome(client, protocol) == (SUCCEEDED if protocol == "socks" else 200)
    assert client.read(5) == b"first"
    if protocol != "http":
        client.send(b"second")
        assert upstream.read(6) == b"second"
    return seen


def test_the_parent_gets_the_canonical_name_and_the_login(start, parent, protocol, dns):
    client = begin(start(with_login(parent.authority)), protocol, "Remote.TEST.")
    seen = carry(client, parent.accept(), protocol)
    assert seen.header("Proxy-Authorization") == BASIC
    assert seen.header("Host") == (REMOTE if protocol == "http" else f"{REMOTE}:80")
    assert dns.queries == []


def test_the_lists_come_first(start, parent, attempt, refused_by_list):
    assert attempt(start(parent.url()), "unlisted.test", 80) == refused_by_list
    assert not parent.was_dialled()


def test_a_parent_may_be_named_though_it_is_on_loopback(start, parent, protocol, hosts):
    hosts.set("parent.test", "127.0.0.1")
    client = begin(start(parent.url(host="parent.test")), protocol)
    assert carry(client, parent.accept(), protocol).header("Proxy-Authorization") is None


def test_an_https_parent_is_spoken_to_over_tls(start, parent, protocol, ca):
    client = begin(start(parent.url(scheme="https")), protocol)
    carry(client, parent.accept().start_tls(ca.server_context("127.0.0.1"), server_side=True), protocol)


def test_an_https_parent_is_verified(start, keep, attempt, ca):
    impostor = keep(Origin(tls=ca.server_context("impostor.test")))
    assert attempt(start(impostor.url()), REMOTE, 80) == "failed"
    assert impostor.was_dialled() and impostor.requests == []


@pytest.mark.parametrize("answer", [response(status="403 No"), response(status="302 Found"), b"junk\r\n\r\n", b""],
                         ids=["refusal", "redirect", "junk", "close"])
def test_a_tunnel_that_the_parent_does_not_open_is_not_dialled(start, parent, listener, hosts, tunnel_protocol, answer):
    hosts.set(REMOTE, "127.0.0.1")
    client = begin(start(parent.url(), allow=[REMOTE, "127.0.0.1"]), tunnel_protocol, port=listener.port)
    with parent.accept() as upstream:
        upstream.read_request_head()
        upstream.send(answer)
    assert outcome(client, tunnel_protocol) == (HOST_UNREACHABLE if tunnel_protocol == "socks" else 502)
    assert not listener.was_dialled()


def test_the_answer_to_a_plain_request_is_relayed(start, parent):
    client = begin(start(parent.url()), "http")
    upstream = parent.accept()
    upstream.read_request_head()
    upstream.send(response(status="403 Forbidden", body=b"not here"))
    answer = client.read_response()
    assert (answer.status, answer.body, answer.header("X-Proxy-Error")) == (403, b"not here", None)


def test_a_failure_does_not_show_the_password(start, closed_port, attempt):
    proxy = start(with_login(f"127.0.0.1:{closed_port}"))
    assert attempt(proxy, REMOTE, 80) == "failed"
    answer = proxy.get(f"http://{REMOTE}/")
    assert proxy.stop() == 0
    shown = "\n".join(proxy.log) + (answer.head + answer.body).decode()
    assert "s3cr" not in shown and BASIC.split()[1] not in shown


@pytest.mark.parametrize("network, env, source", [
    ({"parentProxy": {"https": f"socks5://{LOGIN}@127.0.0.1:1"}}, {}, "network.parentProxy.https"),
    ({}, {"HTTP_PROXY": with_login("127.0.0.1:port")}, "HTTP_PROXY"),
])
def test_an_unusable_url_stops_the_proxy(tmp_path, network, env, source):
    settings = tmp_path / "settings.json"
    settings.write_text(json.dumps({"network": network}))
    result = run(SRT_PROXY, "--settings", settings, "--listen", "127.0.0.1:0", env=env, timeout=PATIENCE)
    assert result.returncode != 0 and source in result.stderr and "s3cr" not in result.stderr


def test_the_environment_fills_in_what_the_settings_leave_out(start, parent, listener, closed_port, protocol):
    proxy = start(parent.url(), env={"HTTP_PROXY": f"127.0.0.1:{closed_port}", "https_proxy": listener.authority})
    client = begin(proxy, protocol)
    carry(client, (parent if protocol == "http" else listener).accept(), protocol)


def test_exempt_hosts_go_direct_under_the_address_check(start, parent, origin, hosts, attempt, refused_by_address):
    hosts.set("a.near.test", "127.0.0.1")
    hosts.set("b.near.test", "127.0.0.2")
    proxy = start(env={"HTTP_PROXY": parent.url(), "NO_PROXY": "x.test, .near.test:1"},
                  allow=["*.near.test", "localhost", "app.localhost", "127.0.0.1"])
    for host in "a.near.test", "localhost", "app.localhost", "127.0.0.1":
        assert attempt(proxy, host, origin.port) == "allowed"
    assert attempt(proxy, "b.near.test", origin.port) == refused_by_address
    assert not parent.was_dialled()


def test_terminated_requests_go_through_the_parents_tunnel(start, parent, ca):
    proxy = start(with_login(parent.authority), terminate=True)
    client = proxy.tunnel(REMOTE, 443).start_tls(ca.client_context(), server_hostname=REMOTE)
    client.send(request("/a", f"Host: {REMOTE}"))
    upstream = parent.accept()
    seen = upstream.read_request_head()
    assert (seen.start_line, seen.header("Proxy-Authorization")) == (f"CONNECT {REMOTE}:443 HTTP/1.1", BASIC)
    upstream.send(ESTABLISHED)
    seen = upstream.start_tls(ca.server_context(REMOTE), server_side=True).read_request_head()
    assert (seen.start_line, seen.header("Proxy-Authorization")) == ("GET /a HTTP/1.1", None)
    upstream.send(response(body=b"inside"))
    assert client.read_response().body == b"inside"


def test_the_mitm_proxy_takes_its_domains_before_the_parent(start, parent, keep, tmp_path_factory, protocol):
    path = str(tmp_path_factory.mktemp("mitm") / "socket")
    mitm = keep(socket.create_server(path, family=socket.AF_UNIX))
    mitm.settimeout(PATIENCE)
    proxy = start(with_login(parent.authority), allow=[REMOTE, "other.test"],
                  mitmProxy={"socketPath": path, "domains": [REMOTE, "unlisted.test"]})
    assert outcome(begin(proxy, protocol, "unlisted.test"), protocol) == (NOT_ALLOWED if protocol == "socks" else 403)

    client = begin(proxy, protocol)
    assert carry(client, keep(Connection(mitm.accept()[0])), protocol).header("Proxy-Authorization") is None
    assert not parent.was_dialled()
    begin(proxy, protocol, "other.test")
    assert "other.test" in parent.accept().read_request_head().target


def test_a_missing_mitm_proxy_is_not_replaced(start, parent, attempt, tmp_path_factory):
    path = str(tmp_path_factory.mktemp("mitm") / "absent")
    assert attempt(start(parent.url(), mitmProxy={"socketPath": path, "domains": [REMOTE]}), REMOTE, 80) == "failed"
    assert not parent.was_dialled()


@pytest.mark.parametrize("key, opening, other, refusal", [
    ("httpProxyPort", b"GET http://unlisted.test/../ HTTP/1.1\r\nConnection: x\r\n\r\n", "socks", NOT_ALLOWED),
    ("socksProxyPort", b"\x05\x01\x00", "connect", 403),
], ids=["http", "socks"])
def test_an_external_port_gets_one_protocol_byte_for_byte(start, listener, key, opening, other, refusal):
    proxy = start(**{key: listener.port})
    client = proxy.client()
    client.send(opening)
    external = listener.accept()
    assert external.read(len(opening)) == opening
    external.send(b"anything")
    assert client.read(8) == b"anything"
    assert outcome(begin(proxy, other, "unlisted.test"), other) == refusal


SQUID_CONF = """\
http_port 127.0.0.1:{port}
https_port 127.0.0.1:{tls_port} tls-cert={directory}/leaf.pem
auth_param basic program /usr/lib/squid/basic_ncsa_auth {directory}/passwords
acl known proxy_auth REQUIRED
http_access allow known
http_access deny all
hosts_file {directory}/hosts
visible_hostname squid.test
cache deny all
access_log none
cache_log /dev/null
pid_filename none
pinger_enable off
netdb_filename none
shutdown_lifetime 0 seconds
"""


@pytest.fixture
def squid(keep, ca):
    """The ports, by scheme, of a Squid that demands the login."""
    directory = Path(keep(tempfile.TemporaryDirectory(dir="/tmp")))
    with Listener() as plain, Listener() as secure:
        ports = {"http": plain.port, "https": secure.port}
    files = {"squid.conf": SQUID_CONF.format(directory=directory, port=ports["http"], tls_port=ports["https"]),
             "hosts": f"127.0.0.1 {REMOTE}\n",
             "passwords": "pat:" + output_of("openssl", "passwd", "-apr1", PASSWORD),
             "leaf.pem": ca.issue("127.0.0.1").read_text()}
    directory.chmod(0o755)
    for name, text in files.items():
        (directory / name).write_text(text)
        (directory / name).chmod(0o644)
    command = ["squid", "-N", "-d1", "-n", f"srt{os.getpid()}", "-f", directory / "squid.conf"]
    with subprocess.Popen([*as_ordinary_user(), *command], cwd=directory) as process:
        try:
            wait_until(lambda: process.poll() is not None or all(map(is_listening, ports.values())), timeout=30)
            assert process.poll() is None, "Squid did not start"
            yield ports
        finally:
            process.terminate()


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_curl_reaches_origins_through_squid(start, squid, origin, keep, ca, scheme):
    tls_origin = keep(Origin(tls=ca.server_context(REMOTE)))
    for terminate in False, True:
        proxy = start(f"{scheme}://{LOGIN}@127.0.0.1:{squid[scheme]}", terminate=terminate)
        for server in origin, tls_origin:
            for via in "http", "socks5h":
                body = output_of("curl", "-fsS", "--cacert", ca.cert_path, "-x", proxy.url(via), "-d", "posted",
                                 server.url(host=REMOTE), text=False)
                seen = server.requests.pop()
                assert (body, seen.body, seen.header("Proxy-Authorization")) == (Origin.GREETING, b"posted", None)

    stranger = start(f"{scheme}://pat:wrong@127.0.0.1:{squid[scheme]}")
    assert stranger.client().connect(f"{REMOTE}:{origin.port}").status == 502
    assert stranger.get(origin.url(host=REMOTE)).status == 407
    assert origin.requests == []


def test_trace_cannot_fetch_the_parents_login(start_proxy, listener):
    proxy = start_proxy(allow=[REMOTE], network={"parentProxy": {"http": with_login(listener.authority)}})
    assert proxy.client().exchange(request(f"http://{REMOTE}/", "Max-Forwards: 0", method="TRACE")).status == 405
    assert not listener.was_dialled()
