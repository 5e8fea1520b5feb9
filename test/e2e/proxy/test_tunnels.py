"""Opaque tunnels: how they open, and that they end as their peers ended them."""

import time

import pytest

from support.bulk import MIB, blocks, digest, send_all
from support.waiting import wait_until
from support.wire import request

# Enough bytes first move a tunnel from copying to splicing, where the endings must be just as faithful.
WARM_UP = pytest.mark.parametrize("warm_up", [1, 8 * MIB], ids=["fresh", "after bulk"])
EITHER_END = pytest.mark.parametrize("order", [1, -1], ids=["by the client", "by the origin"])


def carry(size, sender, receiver, background):
    sending = background(sender.send, bytes(size))
    receiver.read(size)
    sending.result()


def test_the_origin_may_speak_first(tunnel):
    client, server = tunnel
    server.send(b"220 ready\r\n")
    assert client.read_through(b"\r\n") == b"220 ready\r\n"


def test_the_connection_that_was_checked_is_the_one_used(tunnel, listener):
    client, server = tunnel
    client.send(b"ping")
    assert server.read(4) == b"ping"
    assert not listener.has_waiting_connection()


def test_an_accepted_connect_announces_no_body(proxy, echo):
    answer = proxy.client().connect(echo.authority, "Proxy-Authorization: Basic not-checked")
    assert answer.status == 200
    assert answer.values("Content-Length") == answer.values("Transfer-Encoding") == []


@pytest.mark.parametrize("size", [5, MIB])
def test_bytes_sent_behind_a_connect_are_kept(proxy, echo, background, size):
    client, early = proxy.client(), b"".join(blocks(size))
    sending = background(client.send, request(echo.authority, method="CONNECT") + early)
    assert client.read_response_head().status == 200
    assert client.read(size) == early
    sending.result()


def test_a_half_close_right_behind_a_connect_is_kept(proxy, echo):
    client = proxy.client()
    client.send(request(echo.authority, method="CONNECT") + b"early")
    client.half_close()
    assert client.read_response_head().status == 200
    assert client.read_to_end() == b"early"


def test_connect_works_in_http_1_0_without_host(proxy, echo):
    client = proxy.client()
    client.trickle(f"CONNECT {echo.authority} HTTP/1.0\r\n\r\nping".encode())
    assert client.read_response_head().status == 200
    assert client.read(4) == b"ping"


def test_connect_may_follow_a_plain_request(proxy, origin, echo):
    client = proxy.client()
    client.send(request(origin.url()) + request(echo.authority, method="CONNECT") + b"ping")
    assert client.read_response().body == origin.GREETING
    assert client.read_response_head().status == 200
    assert client.read(4) == b"ping"


@pytest.mark.parametrize("target", ["origin.test", "origin.test:", "origin.test:0", "origin.test:65536",
                                    "origin.test:-1", "origin.test:https", "origin.test:4294967376", "[::1]"])
def test_connect_needs_a_port(proxy, target):
    refusal = proxy.client().connect(target)
    assert (refusal.status, refusal.header("X-Proxy-Error")) == (400, None)


@WARM_UP
@EITHER_END
def test_a_half_close_passes_and_the_other_direction_goes_on(tunnel, background, order, warm_up):
    closer, other = tunnel[::order]
    carry(warm_up, closer, other, background)
    closer.send(b"question")
    closer.half_close()
    assert other.read_to_end() == b"question"
    received = background(digest, iter(closer.read_some, b""))
    send_all(other, blocks(4 * MIB))
    other.close()
    assert received.result() == digest(blocks(4 * MIB))


@WARM_UP
@EITHER_END
def test_a_reset_stays_a_reset(tunnel, bystander, background, order, warm_up):
    resetter, other = tunnel[::order]
    carry(warm_up, resetter, other, background)
    resetter.reset()
    with pytest.raises(ConnectionResetError):
        other.read_to_end()
    bystander.assert_served()


@EITHER_END
def test_a_reset_after_a_half_close_frees_the_tunnel(proxy, tunnel, order):
    resetter, other = tunnel[::order]
    resetter.half_close()
    assert other.read_to_end() == b""
    resetter.reset()
    with pytest.raises(ConnectionError):
        send_all(other, blocks(256 * MIB))
    wait_until(lambda: proxy.metric("srt_proxy_connections_open") == 0)


@EITHER_END
def test_a_half_closed_tunnel_does_not_spin(proxy, tunnel, order):
    closer, other = tunnel[::order]
    closer.half_close()
    assert other.read_to_end() == b""
    before = proxy.cpu_seconds()
    assert closer.is_quiet(0.5)
    assert proxy.cpu_seconds() - before < 0.1


def test_a_slow_client_that_still_talks_gets_all_that_a_departed_origin_sent(tunnel):
    client, server = tunnel
    server.send(bytes(1_000_000))
    wait_until(lambda: server.unacknowledged() == 0)  # A reset would drop the rest at the origin.
    server.close()
    for _ in range(3):  # As window updates would come; the first draws a reset from the origin.
        time.sleep(0.1)
        client.send(b"x")
    assert client.read(1_000_000) == bytes(1_000_000)
