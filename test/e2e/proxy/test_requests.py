"""What an origin receives for a plain HTTP request."""

import pytest

from support.wire import LAST_CHUNK, Cut, chunk, request, response

CHUNKED = "Transfer-Encoding: chunked"
TARGETS = {
    "no path": ("", "/"),
    "a query without a path": ("?q=1", "/?q=1"),
    "an empty query": ("/a?", "/a?"),
    "escapes": ("/@a%2Fb/%2e%2E/%zz", "/@a%2Fb/%2e%2E/%zz"),
    "dot segments and doubled slashes": ("//a/../b//./c", "//a/../b//./c"),
    "punctuation": ("/a;b={c}|[d]?e=http://f@g/?h", "/a;b={c}|[d]?e=http://f@g/?h"),
    "a backslash in the path": ("/a\\b", "/a\\b"),
    "a fragment": ("/a?b#c", "/a?b"),
}


@pytest.mark.parametrize("sent, received", TARGETS.values(), ids=TARGETS)
def test_the_target_is_forwarded_in_origin_form_as_spelled(proxy, origin, sent, received):
    assert proxy.get(origin.url(sent), f"Host: {origin.authority}").status == 200
    assert origin.requests[0].start_line == f"GET {received} HTTP/1.1"


HOSTS = {
    "the name is canonical": ("http://ORIGIN.Test.", "origin.test"),
    "the address is canonical": ("http://127.1", "127.0.0.1"),
    "the scheme's case is free": ("HTTP://origin.test", "origin.test"),
    "userinfo is dropped": ("http://denied.test:80@origin.test", "origin.test"),
}


@pytest.mark.parametrize("prefix, host", HOSTS.values(), ids=HOSTS)
def test_host_is_rebuilt_from_the_destination(proxy, origin, prefix, host):
    assert proxy.get(f"{prefix}:{origin.port}/", "Host: denied.test").status == 200
    assert origin.requests[0].header("Host") == f"{host}:{origin.port}"
    assert origin.requests[0].header("Authorization") is None


def test_userinfo_cannot_pass_for_the_host(proxy, origin):
    assert proxy.get(f"http://{origin.authority}@denied.test/", f"Host: {origin.authority}").status == 403


BAD_TARGETS = {
    "origin form": "/path",
    "asterisk form": "*",
    "another scheme": "ftp://{authority}/",
    "no host": "http:///path",
    "port zero": "http://origin.test:0/",
    "a port out of range": "http://origin.test:99999/",
    "a port in words": "http://origin.test:http/",
    "an unclosed bracket": "http://[::1/",
}


@pytest.mark.parametrize("target", BAD_TARGETS.values(), ids=BAD_TARGETS)
def test_a_target_that_is_no_absolute_url_is_400(proxy, origin, target):
    refusal = proxy.client().exchange(
        request(target.format(authority=origin.authority), f"Host: {origin.authority}", method="OPTIONS"))
    assert (refusal.status, refusal.header("X-Proxy-Error")) == (400, "blocked-by-sandbox-runtime")
    assert not origin.was_dialled()


def test_an_https_url_is_never_sent_in_the_clear(proxy, listener):
    client = proxy.client()
    client.send(request(listener.url(scheme="https")))
    server = listener.accept()
    assert server.read(2) == b"\x16\x03"
    server.close()
    assert client.read_response().status == 502


def test_end_to_end_headers_pass_in_order_and_nothing_is_added(proxy, origin):
    headers = ["X-One: 1", "Cookie: a=1", "X-One: 2", "Authorization: Bearer t", "X-Empty: ", "X-Latin: caf\xe9\t!"]
    proxy.get(origin.url(), *headers)
    passed = [f"{name}: {value}" for name, value in origin.requests[0].fields if name not in ("host", "connection")]
    assert passed == [name.lower() + ":" + value for name, value in (header.split(":") for header in headers)]


def test_hop_by_hop_headers_are_removed(proxy, origin):
    proxy.get(origin.url(), "Connection: X-Named , upgrade", "connection: x-other", "x-named: 1", "X-Other: 1",
              "Keep-Alive: timeout=5", "Proxy-Authorization: Basic abc", "Proxy-Authenticate: Basic",
              "Proxy-Connection: keep-alive", "TE: trailers", "Trailer: X-Sum", "Upgrade: h2c", "X-Kept: 1")
    assert {name for name, _ in origin.requests[0].fields} - {"connection"} == {"host", "x-kept"}
    assert origin.requests[0].header("Connection") in (None, "keep-alive")


@pytest.mark.parametrize("method", ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "PROPFIND", "TRACE"])
def test_a_body_is_framed_on_any_method(proxy, origin, method):
    client, inner = proxy.client(), request("/smuggled", "Host: origin.test")
    client.exchange(request(origin.url(), method=method, body=inner))
    client.exchange(request(origin.url(), CHUNKED, method=method) + chunk(inner[:9]) + chunk(inner[9:]) + LAST_CHUNK)
    assert [(seen.method, seen.body) for seen in origin.requests] == [(method, inner)] * 2


def test_connection_cannot_remove_the_framing_or_the_host(proxy, origin):
    proxy.client().exchange(request(origin.url(), "Connection: content-length, host", method="POST", body=b"body"))
    assert (origin.requests[0].header("Host"), origin.requests[0].body) == (origin.authority, b"body")


def test_an_empty_body_keeps_its_length(proxy, origin):
    proxy.client().exchange(request(origin.url(), method="POST", body=b""))
    assert origin.requests[0].header("Content-Length") == "0"


def test_chunk_extensions_and_trailers_are_dropped(forward):
    client, server = forward(CHUNKED, method="POST")
    client.send(b"004;name=value\r\nbody\r\n0\r\nX-Sum: 1\r\n\r\n")
    assert server.read_through(b"\r\n\r\n") == chunk(b"body") + LAST_CHUNK


def test_a_request_may_come_a_byte_at_a_time(proxy, origin):
    client = proxy.client()
    client.trickle(request(origin.url("/a?b"), "X-Name: value", CHUNKED, method="POST") + chunk(b"body") + LAST_CHUNK)
    assert client.read_response().status == 200
    assert [(seen.target, seen.header("X-Name"), seen.body) for seen in origin.requests] == [("/a?b", "value", b"body")]


@pytest.mark.parametrize("framing, piece", [(CHUNKED, chunk(b"tick")), ("Content-Length: 100", b"tick")],
                         ids=["chunked", "sized"])
def test_an_upload_is_passed_on_as_it_arrives(forward, framing, piece):
    client, server = forward(framing, method="POST")
    pieces = server.body_pieces(server.request)
    for _ in range(3):
        client.send(piece)
        assert next(pieces) == b"tick"


@pytest.mark.parametrize("ending", ["close", "half_close", "reset"])
@pytest.mark.parametrize("framing, piece", [(CHUNKED, chunk(b"half")), ("Content-Length: 8", b"half")],
                         ids=["chunked", "sized"])
def test_an_abandoned_upload_never_looks_complete(forward, framing, piece, ending):
    client, server = forward(framing, method="POST")
    pieces = server.body_pieces(server.request)
    client.send(piece)
    assert next(pieces) == b"half"
    getattr(client, ending)()
    with pytest.raises((Cut, ConnectionResetError)):
        next(pieces)


def test_a_client_that_half_closes_gets_its_response(forward):
    client, server = forward()
    client.half_close()
    assert client.is_quiet(0.1)
    server.send(response(body=b"late"))
    assert client.read_response().body == b"late"
    assert client.read_to_end() == b""


def test_a_client_that_half_closes_is_answered_by_an_origin_that_takes_an_end_for_leaving(proxy, origin):
    def answer_unless_left(_, connection):  # As nginx and Node.js do.
        if connection.is_quiet(0.2):
            connection.send(response(body=b"late"))

    origin.reply("/", answer_unless_left, close=True)
    client = proxy.client()
    client.send(request(origin.url()))
    client.half_close()
    assert client.read_response().status == 200


def test_the_proxy_answers_100_continue_itself(forward):
    client, server = forward("Expect: 100-Continue", "Content-Length: 4", method="POST")
    assert client.read_response_head().status == 100
    client.send(b"body")
    assert server.read_body(server.request).body == b"body"
    server.send(response(status="100 Continue", body=None) + response(status="201 Created"))
    assert client.read_response().status == 201


def test_no_body_is_invited_that_cannot_be_delivered(proxy, closed_port):
    for url, status in ("http://denied.test/", 403), (f"http://origin.test:{closed_port}/", 502):
        asking = request(url, "Expect: 100-continue", "Content-Length: 4", method="POST")
        assert proxy.client().exchange(asking).status == status


def test_another_expectation_is_417(proxy, origin):
    assert proxy.get(origin.url(), "Expect: a-miracle").status == 417
    assert origin.requests == []


@pytest.mark.parametrize("size, status", [(16 << 10, 200), ((16 << 10) + 1, 431), (1 << 20, 431)])
def test_a_head_may_take_16_kib(proxy, origin, size, status):
    padding = "x" * (size - len(request(origin.url(), "X-Pad: ")))
    answer = proxy.get(origin.url(), f"X-Pad: {padding}")
    assert (answer.status, answer.header("X-Proxy-Error")) == (status, None)


def test_a_head_that_never_ends_is_431(proxy):
    assert proxy.client().exchange(b"GET http://origin.test/" + b"x" * (17 << 10)).status == 431
