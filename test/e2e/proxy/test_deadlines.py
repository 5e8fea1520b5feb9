"""Deadlines, at their real lengths. Cases that share a test wait side by side, to keep the suite short."""

import contextlib
import time
from concurrent.futures import wait

import pytest

from support import clients
from support.servers import Blackhole
from support.wire import request, response

HEAD, IDLE, POOLED, LOOKUP, DIAL = 10, 6, 4, 2 + 4, 30
UNANSWERED = "unanswered.test"


@pytest.fixture
def proxy(start_proxy, hosts, dns):
    hosts.set("origin.test", "127.0.0.1")
    dns.set(UNANSWERED, lose=["A", "AAAA"])
    return start_proxy(allow=["origin.test", "127.0.0.1", UNANSWERED])


def seconds_until(action, connection, *args):
    connection.socket.settimeout(DIAL + 10)
    started = time.monotonic()
    action(connection, *args)
    return time.monotonic() - started


def closed(connection, sent=b""):
    connection.send(sent)
    connection.read_to_any_end()


def closed_while_dripping(connection):
    with contextlib.suppress(ConnectionError):
        connection.send(b"GET http://origin.test/")
        for _ in range(2 * DIAL):
            if not connection.is_quiet(0.5):
                return
            connection.send(b"x")


def closed_during_a_later_head(connection):
    assert connection.is_quiet(2)
    closed(connection, b"GET http://")


def failed_over_http(client, sent):
    failure = client.exchange(sent)
    assert (failure.status, failure.header("X-Proxy-Error")) == (502, None)


def failed_over_socks(client, host, port):
    assert client.socks(host, port) == clients.HOST_UNREACHABLE


def test_each_wait_ends_at_its_deadline_and_no_other_does(proxy, origin, echo, forward, keep, background, bystander):
    def served():
        client = proxy.client()
        assert client.get(origin.url()).status == 200
        return client

    silent = keep(Blackhole())
    tunnel = proxy.tunnel("origin.test", echo.port)
    patient_client, slow_origin = forward()
    paused_client, paused_origin = forward("Content-Length: 4", method="POST")
    pooling_client, pooled_origin = forward()
    pooled_origin.send(response())
    pooling_client.read_response()

    waits = {
        "a pooled origin connection": (POOLED, closed, pooled_origin),
        "a client between requests": (IDLE, closed, served()),
        "a silent client": (HEAD, closed, proxy.client()),
        "half a head": (HEAD, closed, proxy.client(), b"GET http://origin.test/ HTTP/1.1\r\n"),
        "a head that keeps dripping": (HEAD, closed_while_dripping, proxy.client()),
        "a later head, from its first byte": (2 + HEAD, closed_during_a_later_head, served()),
        "a SOCKS greeting and no request": (HEAD, closed, proxy.client(), b"\x05\x01\x00"),
        "a silent metrics client": (HEAD, closed, proxy.client(proxy.metrics_address)),
        "a lookup for a request": (LOOKUP, failed_over_http, proxy.client(), request(f"http://{UNANSWERED}/")),
        "a lookup for CONNECT": (LOOKUP, failed_over_http, proxy.client(),
                                 request(f"{UNANSWERED}:80", method="CONNECT")),
        "a lookup for SOCKS": (LOOKUP, failed_over_socks, proxy.client(), UNANSWERED, 80),
        "a dial for a request": (DIAL, failed_over_http, proxy.client(), request(silent.url())),
        "a dial for CONNECT": (DIAL, failed_over_http, proxy.client(), request(silent.authority, method="CONNECT")),
        "a dial for SOCKS": (DIAL, failed_over_socks, proxy.client(), "origin.test", silent.port),
    }
    timings = {why: (deadline, background(seconds_until, *case)) for why, (deadline, *case) in waits.items()}
    while wait([took for _, took in timings.values()], timeout=0.5).not_done:
        bystander.assert_served()
    assert {why: took.result() for why, (deadline, took) in timings.items()
            if not deadline - 1 < took.result() < deadline + 2} == {}

    tunnel.send(b"still open")
    assert tunnel.read(10) == b"still open"
    slow_origin.send(response(body=b"at last"))
    assert patient_client.read_response().body == b"at last"
    paused_client.send(b"body")
    assert paused_origin.read_body(paused_origin.request).body == b"body"
