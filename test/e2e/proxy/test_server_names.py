"""An allowed name must not front for another in a tunnel that the proxy does not read."""

import contextlib
import hashlib
import ssl

import pytest

from support.servers import Origin
from support.wire import request

FRONT = "front.test"
WARNING_ALERT, EMPTY_RECORD = b"\x15\x03\x01\x00\x02\x01\x5a", b"\x16\x03\x01\x00\x00"


def hello(name):
    """A real client's first record."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    sent = ssl.MemoryBIO()
    with contextlib.suppress(ssl.SSLWantReadError):
        context.wrap_bio(ssl.MemoryBIO(), sent, server_hostname=name).do_handshake()
    return sent.read()


def in_small_records(record):
    pieces = [record[at:at + 3] for at in range(5, len(record), 3)]
    return b"".join(record[:3] + len(piece).to_bytes(2, "big") + piece for piece in pieces)


@pytest.fixture
def start(start_proxy, hosts):
    hosts.set(FRONT, "127.0.0.1")
    allow = [FRONT, "127.0.0.1", "*.allowed.test", "elsewhere.test:1"]
    return lambda **network: start_proxy("--debug", allow=allow, deny=["denied.allowed.test"], network=network)


@pytest.fixture
def open_tunnel(listener, tunnel_protocol):
    return lambda proxy, host=FRONT: (proxy.tunnel(host, listener.port, tunnel_protocol), listener.accept())


def assert_relayed(ends, data):
    client, server = ends
    client.send(data)
    assert server.read(len(data)) == data
    server.send(b"answer")
    assert client.read(6) == b"answer"


def assert_cut_off(ends):
    for end in ends:
        assert end.read_to_any_end() == b""


@pytest.mark.parametrize("name", [FRONT, "FRONT.Test", "other.allowed.test", None])
def test_a_name_that_the_policy_admits_passes(start, open_tunnel, name):
    assert_relayed(open_tunnel(start()), hello(name) + b"\x17\x03\x03\x00\x05early")


@pytest.mark.parametrize("name", ["unlisted.test", "denied.allowed.test", "elsewhere.test", "read.allowed.test"])
def test_any_other_name_closes_the_tunnel(start, open_tunnel, name):
    proxy = start(denyWrite=["read.allowed.test"])
    client, _ = ends = open_tunnel(proxy)
    client.send(hello(name))
    assert_cut_off(ends)
    assert name in proxy.wait_for_log("srt proxy: deny ")[0]


def test_a_host_excluded_from_termination_cannot_front_for_one_that_must_be_read(start, open_tunnel):
    proxy = start(tlsTerminate={"excludeDomains": [FRONT]}, allowRead=["read.allowed.test"])
    client, _ = ends = open_tunnel(proxy)
    client.send(hello("read.allowed.test"))
    assert_cut_off(ends)


def test_a_hello_is_read_however_it_is_split(start, open_tunnel):
    proxy = start()
    client, server = open_tunnel(proxy)
    data = in_small_records(hello(FRONT))
    client.trickle(data[:40])
    client.send(data[40:])
    assert server.read(len(data)) == data

    client, _ = ends = open_tunnel(proxy)
    data = in_small_records(hello("unlisted.test"))
    client.trickle(data[:40])
    client.send(data[40:])
    assert_cut_off(ends)


def test_a_hello_sent_with_the_connect_is_read(start, listener):
    client = start().client()
    client.send(request(f"{FRONT}:{listener.port}", method="CONNECT") + hello("unlisted.test"))
    assert client.read_response_head().status == 200
    assert_cut_off([client, listener.accept()])


@pytest.mark.parametrize("data", [
    pytest.param(WARNING_ALERT + hello("unlisted.test"), id="an alert first"),
    pytest.param(EMPTY_RECORD + hello("unlisted.test"), id="an empty record first"),
    pytest.param(b"\x16\x00\x00" + hello("unlisted.test")[3:], id="an odd record version"),
    pytest.param(hello("x.test-.allowed.test").replace(b"x.test-", b"x.test\0"), id="a NUL in the name"),
])
def test_a_disguised_hello_closes_the_tunnel(start, open_tunnel, data):
    proxy = start()
    client, _ = ends = open_tunnel(proxy)
    client.send(data)
    assert_cut_off(ends)
    proxy.wait_for_log("srt proxy: deny ")


def test_a_server_may_speak_first(start, open_tunnel):
    client, server = ends = open_tunnel(start())
    server.send(b"220 ready\r\n")
    assert client.read_through(b"\n") == b"220 ready\r\n"
    assert_relayed(ends, b"Q")


def test_a_greeting_does_not_end_the_check(start, open_tunnel):
    client, server = ends = open_tunnel(start())
    server.send(b"hi")
    assert client.read(2) == b"hi"
    client.send(hello("unlisted.test"))
    assert_cut_off(ends)


def test_a_client_may_half_close_without_a_word(start, open_tunnel):
    client, server = open_tunnel(start())
    client.half_close()
    assert server.read_to_end() == b""
    server.send(b"bye")
    assert client.read(3) == b"bye"


def test_a_tunnel_to_an_address_is_not_checked(start, open_tunnel):
    assert_relayed(open_tunnel(start(), "127.0.0.1"), hello("unlisted.test"))


def test_the_check_can_be_turned_off(start, open_tunnel):
    assert_relayed(open_tunnel(start(checkServerName=False)), hello("unlisted.test"))


def test_a_real_handshake_completes(start, keep, ca, tunnel_protocol):
    origin = keep(Origin(tls=ca.server_context(FRONT)))
    client = start().tunnel(FRONT, origin.port, tunnel_protocol).start_tls(ca.client_context(), server_hostname=FRONT)
    assert client.get("/", f"Host: {FRONT}").body == Origin.GREETING


def server_hello(random):
    return b"\x16\x03\x03\x00\x26\x02\x00\x00\x22\x03\x03" + random


ASKS_AGAIN = server_hello(hashlib.sha256(b"HelloRetryRequest").digest())
BETWEEN_HELLOS = b"\x14\x03\x03\x00\x01\x01" + b"\x17\x03\x03\x00\x05early"


@pytest.mark.parametrize("waits", [True, False], ids=["when asked", "before it is asked"])
@pytest.mark.parametrize("name", [FRONT, "unlisted.test"])
def test_a_second_hello_is_held_to_the_same_rule(start, open_tunnel, name, waits):
    client, server = open_tunnel(start())
    first, second = hello(FRONT) + BETWEEN_HELLOS, in_small_records(hello(name))
    client.send(first)
    assert server.read(len(first)) == first
    if waits:
        server.send(ASKS_AGAIN)
        client.read(len(ASKS_AGAIN))
    client.send(second)
    client.half_close()
    assert server.read_to_any_end() == (second if name == FRONT else b"")


@pytest.mark.parametrize("before", [b"", WARNING_ALERT], ids=["at once", "after a warning"])
def test_once_the_server_has_agreed_the_rest_of_the_handshake_passes(start, open_tunnel, before):
    client, server = ends = open_tunnel(start())
    first, answer = hello(FRONT), before + server_hello(bytes(32))
    client.send(first)
    server.read(len(first))
    server.trickle(answer)
    client.read(len(answer))
    assert_relayed(ends, b"\x16\x03\x03\x00\x04\x10\x00\x00\x00")
