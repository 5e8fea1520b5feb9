"""The line in which each request and tunnel ends."""

import base64
import ssl
import time

import pytest

from support.clients import LOGIN
from support.http2 import Peer, offering
from support.servers import Origin
from support.waiting import wait_until
from support.wire import request, response

HOST = "origin.test"
TWO_HOSTS = {"allowedDomains": ["a.test", "b.test", "127.0.0.1"]}


def test_each_request_of_a_connection_has_its_own_status_and_bytes(appliance, origin):
    origin.reply("/missing", response(status="404 Not Found", body=b"no"))
    proxy = appliance(network=TWO_HOSTS)
    client = proxy.client()
    client.exchange(request(origin.url("/", "a.test"), method="PUT", body=bytes(5000)))
    client.get(origin.url("/missing", "b.test"))
    client.get(origin.url("/", "c.test"))
    client.close()
    assert proxy.endings("host", "ending", "status", "bytesToOrigin", "bytesToClient") == [
        ("a.test", "completed", 200, 5000, len(origin.GREETING)), ("b.test", "completed", 404, 0, 2),
        ("c.test", "denied", 403, 0, 0)]
    assert [(line.get("host"), line["bytesToOrigin"]) for line in proxy.audit("connection")] == [(None, 5000)]


def test_the_times_say_which_step_was_slow(terminating, ca, dns, keep):
    origin = keep(Origin(tls=ca.server_context("slow.origin.test")))
    origin.reply("/", lambda _, connection: (time.sleep(0.3), connection.send(response())))
    dns.set("slow.origin.test", "127.0.0.1")
    proxy = terminating()
    dns.hold()
    client = proxy.client()
    client.send(request(origin.url(host="slow.origin.test")))
    wait_until(lambda: dns.queries)
    time.sleep(0.2)
    dns.release()
    assert client.read_response().status == 200
    [(lookup, dial, tls, first_byte, whole)] = proxy.endings("dnsMs", "dialMs", "tlsMs", "firstByteMs", "durationMs")
    assert lookup >= 200 and first_byte >= 290 and dial > 0 and tls > 0
    assert whole >= lookup + dial + tls + first_byte - 1


def test_the_credentials_that_a_request_got_are_named_and_not_shown(terminating, tls_origin):
    inject = [{"hosts": [HOST], "env": "ALWAYS", "as": "bearer"},
              {"hosts": [HOST], "env": "IF_ASKED", "as": "placeholder", "placeholder": "PLACEHOLDER"}]
    proxy = terminating(credentials={"inject": inject},
                        options={"env": {"ALWAYS": "made-up-one", "IF_ASKED": "made-up-two"}})
    client = proxy.client()
    client.get(tls_origin.url(host=HOST))
    client.get(tls_origin.url(host=HOST), "X-Key: PLACEHOLDER")
    client.get(tls_origin.url(), "X-Key: PLACEHOLDER")
    assert [sorted(names or []) for names, in proxy.endings("credentials")] == [["ALWAYS"], ["ALWAYS", "IF_ASKED"], []]
    assert "made-up" not in proxy.audit_path.read_text()


def test_a_client_that_rejects_the_authority_has_failed(terminating, tls_origin):
    proxy = terminating()
    with pytest.raises(ssl.SSLError):
        proxy.tunnel(HOST, tls_origin.port).start_tls(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), server_hostname=HOST)
    assert proxy.endings("host", "outcome", "ending", "cause") == [(HOST, "fail", "failed", "client_tls")]


def test_what_is_open_at_shutdown_is_cut_and_not_closed(appliance, listener):
    proxy = appliance(network=TWO_HOSTS, limits={"drainTimeoutMs": 1})
    proxy.tunnel("a.test", listener.port)
    listener.accept()
    proxy.client().send(request(listener.url(host="b.test")))
    listener.accept().read_request()
    assert sorted(proxy.endings("host", "ending", "cause")) == [(h, "cut", "shutdown") for h in ("a.test", "b.test")]
    assert [line["outcome"] for line in proxy.audit("connection")] == ["cut", "cut"]


def test_a_failed_login_names_the_user(appliance, workload, origin):
    proxy = appliance(workloads=[workload("one", passwordHash="sha256:" + "0" * 64)])
    login = base64.b64encode(b"ann:made-up").decode()
    assert proxy.get(origin.url(), f"Proxy-Authorization: Basic {login}").status == 407
    socks = proxy.client()
    socks.send(bytes([5, 1, LOGIN]) + b"\x01\x03bob\x07made-up")
    socks.read_to_end()
    assert proxy.endings("user", "cause") == [("ann", "login"), ("bob", "login")]
    assert "made-up" not in proxy.audit_path.read_text()


@pytest.mark.parametrize("asks, login", [(True, b"made-up"), (True, b"made-up:"), (False, b"made-up:x-oauth-basic")])
def test_a_name_that_may_be_a_token_is_not_logged(appliance, workload, origin, asks, login):
    proxy = appliance(workloads=[workload("one", **{"passwordHash": "sha256:" + "0" * 64} if asks else {})])
    proxy.get(origin.url(), f"Proxy-Authorization: Basic {base64.b64encode(login).decode()}")
    assert proxy.endings("user") == [(None,)] and "made-up" not in proxy.audit_path.read_text()


def test_a_stream_that_is_reset_as_it_opens_has_a_line(terminating, ca, tls_origin):
    proxy = terminating()
    tunnel = proxy.tunnel(HOST, tls_origin.port)
    client = Peer(tunnel.start_tls(offering(ca.client_context(), "h2"), server_hostname=HOST))
    client.state.send_headers(1, [(":method", "GET"), (":scheme", "https"), (":authority", HOST), (":path", "/")])
    client.reset(1, 0)
    client.round_trip()
    assert proxy.endings("protocol", "host", "ending")[0] == ("http", HOST, "cancelled")


def test_a_stream_that_the_proxy_resets_was_denied_and_not_cancelled(terminating, ca, listener):
    proxy = terminating()
    tunnel = proxy.tunnel(HOST, listener.port)
    client = Peer(tunnel.start_tls(offering(ca.client_context(), "h2"), server_hostname=HOST))
    stream = client.request("/", ("content-length", "9"), method="POST", authority=HOST, end=False)
    with listener.accept():
        client.send(stream, b"12345", end=True)
        assert proxy.endings("method", "ending", "cause")[0] == ("POST", "denied", "bad_request")


def test_a_failed_dial_names_the_address(appliance):
    proxy = appliance(network={"allowedDomains": ["127.0.0.1"]})
    assert proxy.get("http://127.0.0.1:1/").status == 502
    assert proxy.endings("ending", "address") == [("failed", "127.0.0.1:1")]


def test_a_bad_request_in_a_tunnel_has_its_host_and_not_its_target(terminating, ca, tls_origin):
    proxy = terminating()
    client = proxy.tunnel(HOST, tls_origin.port).start_tls(ca.client_context(), server_hostname=HOST)
    assert client.connect("a.test:443").status == 400
    assert proxy.endings("host", "path", "cause")[0] == (HOST, None, "bad_request")


def test_a_client_that_resets_while_its_upload_is_held_up_has_cancelled(appliance, listener):
    proxy = appliance(network=TWO_HOSTS)
    client = proxy.client()
    client.send(request(listener.url(), f"Content-Length: {1 << 30}", method="PUT"))
    client.socket.settimeout(0.3)
    with pytest.raises(TimeoutError):
        client.send(bytes(64 << 20))
    client.reset()
    wait_until(lambda: proxy.metric("srt_proxy_connections_open") == 0)
    assert proxy.endings("ending") == [("cancelled",)]


def test_a_hand_over_has_a_line(appliance, origin):
    proxy = appliance(network={"allowedDomains": [], "httpProxyPort": origin.port})
    assert proxy.get("http://a.test/", "Connection: close").status == 200
    assert proxy.endings("protocol", "port", "ending") == [("hand_over", origin.port, "completed")]


def test_a_reload_checks_the_address_of_each_request_under_way(terminating, ca, dns, keep):
    origin, name = keep(Origin("0.0.0.0", tls=ca.server_context("moving.origin.test"))), "moving.origin.test"
    origin.reply("/held", response("Content-Length: 9", body=None))
    dns.set_changing(name, "127.0.1.1", "127.0.1.2")
    proxy = terminating({"allowedDomains": [name, "127.0.1.1", "127.0.1.2"]})
    client = Peer(proxy.tunnel(name, origin.port).start_tls(offering(ca.client_context(), "h2"), server_hostname=name))
    held = client.request("/held", authority=name)
    client.until(lambda: client.streams[held].fields)
    assert client.get(authority=name).status == 200

    for denied in "127.0.1.2", "127.0.1.1":
        client.round_trip()
        assert proxy.reload(network={**proxy.first_settings["network"], "deniedDomains": [denied]})
    client.until(lambda: client.closed)
    assert ("/held", "denied", "address_check") in proxy.endings("path", "ending", "cause")
