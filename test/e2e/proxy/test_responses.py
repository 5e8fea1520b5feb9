"""What a client receives for a plain HTTP request."""

import time

import pytest

from support.bulk import MIB, blocks, send_all
from support.wire import LAST_CHUNK, Cut, chunk, request, response

CHUNKED = "Transfer-Encoding: chunked"
# The head of a response, one piece of its body, and what ends it after two pieces (None: closing).
FRAMINGS = {
    "sized": (response("Content-Length: 8", body=None), b"tick", b""),
    "chunked": (response(CHUNKED, body=None), chunk(b"tick"), LAST_CHUNK),
    "until close": (response(body=None), b"tick", None),
}
VERSIONS = pytest.mark.parametrize("version", ["1.1", "1.0"])


def test_status_and_end_to_end_headers_pass_unchanged(forward):
    client, server = forward()
    server.send(response("Set-Cookie: a=1", "X-Latin: caf\xe9", "Set-Cookie: b=2", "Content-Encoding: gzip",
                         status="418 Short And Stout", body=b"not gzip"))
    answer = client.read_response()
    assert (answer.start_line, answer.body) == ("HTTP/1.1 418 Short And Stout", b"not gzip")
    assert [field for field in answer.fields if field[0] not in ("connection", "keep-alive", "content-length")] == [
        ("set-cookie", "a=1"), ("x-latin", "caf\xe9"), ("set-cookie", "b=2"), ("content-encoding", "gzip")]


@pytest.mark.parametrize("line", ["HTTP/1.1 200 ", "HTTP/1.1 200", "HTTP/1.0 200 OK", "HTTP/1.1 200 Tr\xe8s bien"])
def test_status_lines_of_real_servers_are_accepted(forward, line):
    client, server = forward()
    server.trickle(f"{line}\r\nContent-Length: 2\r\n\r\nok".encode("latin-1"))
    answer = client.read_response()
    assert (answer.start_line[:13], answer.body) == ("HTTP/1.1 200 ", b"ok")


def test_hop_by_hop_headers_and_trailers_are_removed(forward):
    client, server = forward()
    server.send(response("Connection: X-Named", "X-Named: hop", "Keep-Alive: hop", "Proxy-Authenticate: hop",
                         "Proxy-Connection: hop", "TE: hop", "Trailer: hop", "Upgrade: hop", CHUNKED, body=None))
    server.send(b"4;hop\r\nbody\r\n0\r\nX-Sum: hop\r\n\r\n")
    answer = client.read_response()
    assert b"hop" not in answer.head and b"named" not in answer.head.lower()
    assert (answer.body, answer.trailers) == (b"body", b"")


@VERSIONS
@pytest.mark.parametrize("head, piece, end", FRAMINGS.values(), ids=FRAMINGS)
def test_a_response_is_passed_on_as_it_arrives(forward, version, head, piece, end):
    client, server = forward(version=version)
    server.send(head)
    answer = client.read_response_head()
    assert version == "1.1" or answer.header("Transfer-Encoding") is None
    pieces = client.body_pieces(answer)
    for _ in range(2):
        server.send(piece)
        assert next(pieces) == b"tick"
    if end is None:
        server.close()
    else:
        server.send(end)
    assert list(pieces) == []


@VERSIONS
@pytest.mark.parametrize("framing, ending", [("sized", "close"), ("sized", "reset"), ("chunked", "close"),
                                             ("chunked", "reset"), ("until close", "reset")])
def test_a_cut_response_never_looks_complete(forward, bystander, version, framing, ending):
    head, piece, _ = FRAMINGS[framing]
    client, server = forward(version=version)
    server.send(head + piece)
    pieces = client.body_pieces(client.read_response_head())
    assert next(pieces) == b"tick"
    getattr(server, ending)()
    with pytest.raises((Cut, ConnectionResetError)):
        next(pieces)
    bystander.assert_served()


@pytest.mark.parametrize("ending", ["close", "reset"])
@pytest.mark.parametrize("sent", [b"", b"HTTP/1.1 200 OK\r\nContent-Le"], ids=["nothing", "half a head"])
def test_an_origin_that_gives_no_response_is_502(forward, listener, sent, ending):
    client, server = forward()
    server.send(sent)
    getattr(server, ending)()
    failure = client.read_response()
    assert (failure.status, failure.header("X-Proxy-Error")) == (502, None)
    assert not listener.has_waiting_connection()


@pytest.mark.parametrize("ending", ["close", "reset"])
def test_an_origin_that_dies_during_the_upload_is_502(forward, bystander, ending):
    client, server = forward("Content-Length: 8", method="PUT")
    client.send(b"half")
    assert server.read(4) == b"half"
    getattr(server, ending)()
    failure = client.read_response()
    assert (failure.status, failure.header("X-Proxy-Error")) == (502, None)
    bystander.assert_served()


BODILESS = {
    "HEAD with a length": ("HEAD", "200 OK", ["Content-Length: 5"]),
    "HEAD with chunking": ("HEAD", "200 OK", [CHUNKED]),
    "HEAD with neither": ("HEAD", "200 OK", []),
    "204": ("GET", "204 No Content", []),
    "204 with a length": ("GET", "204 No Content", ["Content-Length: 5"]),
    "304 with a length": ("GET", "304 Not Modified", ["Content-Length: 5"]),
    "304 with chunking": ("GET", "304 Not Modified", [CHUNKED]),
}


@pytest.mark.parametrize("method, status, headers", BODILESS.values(), ids=BODILESS)
def test_no_body_is_awaited_or_sent_where_none_can_be(proxy, origin, method, status, headers):
    origin.reply("/empty", response(*headers, status=status, body=None))
    client = proxy.client()
    client.send(request(origin.url("/empty"), method=method))
    assert client.read_response_head().start_line == f"HTTP/1.1 {status}"
    following = client.get(origin.url())
    assert (following.start_line, following.body) == ("HTTP/1.1 200 OK", origin.GREETING)


def test_a_response_to_head_keeps_its_length(forward):
    client, server = forward(method="HEAD")
    server.send(response("Content-Length: 5000000000", body=None))
    assert client.read_response_head().header("Content-Length") == "5000000000"


def test_interim_responses_are_dropped(forward):
    client, server = forward()
    server.send(response(status="102 Processing", body=None)
                + response("Link: </a>", "Content-Length: 5", status="103 Early Hints", body=None)
                + response(body=b"final"))
    answer = client.read_response()
    assert (answer.status, answer.header("Link"), answer.body) == (200, None, b"final")


def test_a_switch_of_protocol_that_was_not_asked_for_is_502(forward):
    client, server = forward()
    server.send(response("Connection: upgrade", "Upgrade: websocket", status="101 Switching Protocols", body=None))
    assert client.read_response().status == 502


@pytest.mark.parametrize("size, status", [(64 << 10, 200), ((64 << 10) + 1, 502)])
def test_a_head_may_take_64_kib(forward, size, status):
    client, server = forward()
    server.send(response("X-Pad: " + "x" * (size - len(response("X-Pad: ")))))
    assert client.read_response().status == status


def test_an_answer_that_comes_before_the_upload_ends_is_relayed(forward):
    client, server = forward("Content-Length: 1000000", method="POST")
    client.send(b"a beginning")
    server.send(response(status="413 Too Large", body=b"no"))
    assert client.read_response().status == 413


def test_an_answer_survives_an_origin_that_closes_on_the_upload(forward, background):
    client, server = forward(f"Content-Length: {64 * MIB}", method="POST")
    background(client.send, bytes(64 * MIB))
    server.read(MIB)
    server.send(response("Connection: close", status="413 Too Large", body=b"no"))
    server.close()
    assert client.read_response().status == 413


def test_both_bodies_may_stream_at_once(forward):
    client, server = forward(CHUNKED, method="POST")
    server.send(response(CHUNKED, body=None))
    up, down = server.body_pieces(server.request), client.body_pieces(client.read_response_head())
    for word in b"one", b"two":
        client.send(chunk(word))
        server.send(chunk(next(up).upper()))
        assert next(down) == word.upper()


@VERSIONS
def test_a_slow_reader_gets_all_from_an_origin_that_closed_at_once(proxy, origin, version):
    body = b"".join(blocks(2 * MIB))
    origin.reply("/", response("Connection: close", body=body), close=True)
    client = proxy.client()
    client.send(request(origin.url(), "Connection: close", version=version))
    received = bytearray()
    for piece in client.body_pieces(client.read_response_head()):
        received += piece
        time.sleep(0.01)
    assert received == body


def test_a_client_that_resets_while_waiting_frees_its_origin(forward):
    client, server = forward()
    client.reset()
    assert server.read_to_any_end() == b""


def test_a_client_that_leaves_a_download_frees_its_origin(forward):
    client, server = forward()
    server.send(response(body=None))
    client.read_response_head()
    client.close()
    with pytest.raises(ConnectionError):
        send_all(server, blocks(256 * MIB))
