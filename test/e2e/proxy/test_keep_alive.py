"""Connections that outlive a request: the client's, and the pool of the origins'."""

import pytest

from support.servers import Origin
from support.wire import LAST_CHUNK, chunk, request, response


def reply_with_target(seen, connection):
    connection.send(response(body=seen.target.encode() + seen.body))


def test_one_connection_on_each_side_carries_many_requests(proxy, origin):
    client = proxy.client()
    assert [client.get(origin.url()).body for _ in range(20)] == [origin.GREETING] * 20
    assert len(origin.connections) == 1


def test_a_pooled_connection_outlives_its_client(proxy, origin):
    for headers, version in ([], "1.1"), (["Connection: close"], "1.1"), ([], "1.0"), ([], "1.1"):
        with proxy.client() as client:
            assert client.exchange(request(origin.url(), *headers, version=version)).status == 200
    assert len(origin.connections) == 1


def test_the_pool_keeps_destinations_apart(proxy, origin, keep):
    other, client = keep(Origin()), proxy.client()
    for url in [origin.url(), origin.url(host="origin.test"), other.url()] * 2:
        assert client.get(url).status == 200
    assert [seen.connection for seen in origin.requests] == [1, 2, 1, 2]
    assert [seen.connection for seen in other.requests] == [1, 1]


def test_a_tunnel_never_takes_a_pooled_connection(proxy, origin):
    proxy.get(origin.url())
    proxy.tunnel(origin.host, origin.port).get("/", "Host: origin.test")
    assert [seen.connection for seen in origin.requests] == [1, 2]


CLOSING = {
    "Connection: close": (["Connection: close"], "1.1"),
    "close among other words": (["Connection: X-Other, Close"], "1.1"),
    "HTTP/1.0": ([], "1.0"),
}


@pytest.mark.parametrize("headers, version", CLOSING.values(), ids=CLOSING)
def test_a_client_that_wants_one_exchange_is_closed(proxy, origin, headers, version):
    client = proxy.client()
    client.socket.settimeout(3)
    assert client.exchange(request(origin.url(), *headers, version=version)).body == origin.GREETING
    assert client.read_to_end() == b""


def test_http_1_0_may_omit_host_and_ask_to_keep_alive(proxy, origin):
    client = proxy.client()
    for _ in range(2):
        answer = client.exchange(f"GET {origin.url()} HTTP/1.0\r\nConnection: keep-alive\r\n\r\n".encode())
        assert answer.header("Connection") == "keep-alive"
    assert [(seen.start_line, seen.header("Host")) for seen in origin.requests] == [
        ("GET / HTTP/1.1", origin.authority)] * 2


def test_an_origin_that_closes_does_not_close_the_client(proxy, origin):
    origin.reply("/", response("Connection: close", body=None) + b"until close", close=True)
    client = proxy.client()
    assert [client.get(origin.url()).body for _ in range(2)] == [b"until close"] * 2


UNFIT_FOR_REUSE = {
    "Connection: close": response("Connection: close", body=b"first"),
    "HTTP/1.0": b"HTTP/1.0 200 OK\r\nContent-Length: 5\r\n\r\nfirst",
    "a second response": response(body=b"first") + response(body=b"planted"),
    "a response after Connection: close": response("Connection: close", body=b"first") + response(body=b"planted"),
    "a stray byte": response(body=b"first") + b"x",
}


@pytest.mark.parametrize("reply", UNFIT_FOR_REUSE.values(), ids=UNFIT_FOR_REUSE)
def test_a_connection_that_is_unfit_is_not_reused(proxy, origin, reply):
    origin.reply("/first", reply)
    client = proxy.client()
    assert client.get(origin.url("/first")).body == b"first"
    assert client.get(origin.url()).body == origin.GREETING
    assert [seen.connection for seen in origin.requests] == [1, 2]


@pytest.fixture
def pooled(forward):
    """A client, and the origin's end of a connection that is now in the pool."""
    client, server = forward()
    server.send(response("Keep-Alive: timeout=5"))
    client.read_response()
    return client, server


@pytest.mark.parametrize("unasked", [b"", response(body=b"planted")], ids=["closes", "speaks"])
def test_an_idle_connection_that_stirs_is_dropped(pooled, listener, unasked):
    client, server = pooled
    if unasked:
        server.send(unasked)
    else:
        server.half_close()
    assert server.read_to_any_end() == b""
    client.send(request(listener.url(), method="POST", body=b"once"))
    fresh = listener.accept()
    assert fresh.read_request().body == b"once"
    fresh.send(response(body=b"real"))
    assert client.read_response().body == b"real"


def test_a_connection_with_an_unfinished_upload_is_not_reused(proxy, forward):
    client, server = forward("Content-Length: 100", method="POST")
    server.send(response(status="413 Too Large"))
    assert client.read_response().status == 413
    assert forward()[1].request.method == "GET"
    assert server.read_to_any_end() == b""


@pytest.mark.parametrize("ending", ["close", "reset"])
@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_an_idempotent_request_is_retried_when_a_reused_connection_dies(pooled, listener, method, ending):
    client, server = pooled
    client.send(request(listener.url("/again"), "X-Name: value", method=method))
    lost = server.read_request()
    getattr(server, ending)()
    fresh = listener.accept()
    assert fresh.read_request().head == lost.head
    fresh.send(response(body=b"retried"))
    assert client.read_response().body == b"retried"


def test_a_request_is_retried_only_once(pooled, listener):
    client, server = pooled
    client.send(request(listener.url()))
    server.read_request()
    server.close()
    with listener.accept() as fresh:
        fresh.read_request()
    assert client.read_response().status == 502
    assert not listener.has_waiting_connection()


NOT_RETRIED = {
    "not idempotent": ("POST", None, b""),
    "it has a body": ("PUT", b"body", b""),
    "the origin began to answer": ("GET", None, b"HTTP/1.1 2"),
}


@pytest.mark.parametrize("method, body, begun", NOT_RETRIED.values(), ids=NOT_RETRIED)
def test_other_requests_are_never_sent_twice(pooled, listener, method, body, begun):
    client, server = pooled
    client.send(request(listener.url(), method=method, body=body))
    server.read_request()
    server.send(begun)
    server.close()
    assert client.read_response().status == 502
    assert not listener.has_waiting_connection()


def test_pipelined_requests_are_answered_in_order(proxy, origin, keep):
    other, client = keep(Origin()), proxy.client()
    for server in origin, other:
        server.reply("/", reply_with_target)
    client.send(request(origin.url("/?1")) + request(other.url("/?2"), method="POST", body=b"sized")
                + request(origin.url("/?3"), "Transfer-Encoding: chunked", method="POST") + chunk(b"chunked")
                + LAST_CHUNK + request(other.url("/?4")))
    client.half_close()
    assert [client.read_response().body for _ in range(4)] == [b"/?1", b"/?2sized", b"/?3chunked", b"/?4"]
    assert client.read_to_end() == b""


def test_a_long_pipeline_is_not_one_long_head(proxy, origin, background):
    origin.reply("/", reply_with_target)
    client, targets = proxy.client(), [f"/?{number}" for number in range(2000)]
    sending = background(client.send, b"".join(request(origin.url(target)) for target in targets))
    assert [client.read_response().body.decode() for _ in targets] == targets
    sending.result()


@pytest.mark.parametrize("second, status", [(request("http://denied.test/"), 403), (b"nonsense\r\n\r\n", 400)],
                         ids=["refused", "unparsable"])
def test_a_pipelined_refusal_waits_its_turn(proxy, listener, second, status):
    client = proxy.client()
    client.send(request(listener.url()) + second)
    server = listener.accept()
    server.read_request()
    assert client.is_quiet(0.1)
    server.send(response(body=b"first"))
    assert client.read_response().body == b"first"
    assert client.read_response().status == status
