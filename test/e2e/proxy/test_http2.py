"""HTTP/2 in terminated tunnels, towards origins of either version."""

import json
import os
import signal
import struct
import time
from pathlib import Path

import pytest
from h2.errors import ErrorCodes
from h2.settings import SettingCodes

from support.bulk import MIB
from support.http2 import Peer, offering
from support.programs import output_of
from support.waiting import wait_until
from support.wire import chunk, response

HOST, SECRET = "origin.test", "made-up-secret-0123456789"
PLACEHOLDER = "a-placeholder".ljust(len(SECRET), "x")
GRPC = ("content-type", "application/grpc")
PSEUDO = {":method": "GET", ":scheme": "https", ":authority": HOST, ":path": "/"}


@pytest.fixture
def start(start_proxy, hosts, ca):
    hosts.set(HOST, "127.0.0.1")

    def start(terminate=None, top=None, **network):
        tls = {**ca.as_settings, **(terminate or {})}
        network = {"allowedDomains": [HOST, "127.0.0.1"], "tlsTerminate": tls, **network}
        return start_proxy("--upstream-ca", ca.cert_path, settings={"network": network, **(top or {})},
                           env={"TOKEN": SECRET})
    return start


@pytest.fixture
def proxy(start):
    return start()


@pytest.fixture
def with_secret(start):
    entry = {"hosts": [HOST], "env": "TOKEN", "as": "placeholder", "placeholder": PLACEHOLDER,
             "injectInto": ["headers", "body"]}
    return start(top={"credentials": {"inject": [entry]}}, stripResponseHeaders=["x-private"])


@pytest.fixture
def handshake(ca):
    return lambda proxy, origin, *offer: proxy.tunnel(HOST, origin.port).start_tls(
        offering(ca.client_context(), *offer), server_hostname=HOST)


@pytest.fixture
def enter(handshake):
    return lambda proxy, origin: Peer(handshake(proxy, origin, "h2"))


@pytest.fixture
def accept(listener, ca):
    """accept() is the origin's end of the proxy's next connection, in HTTP/2."""
    context = offering(ca.server_context(HOST), "h2")
    return lambda: Peer(listener.accept().start_tls(context, server_side=True), client_side=False)


def grpc_message(payload):
    return struct.pack("!BI", 0, len(payload)) + payload


@pytest.mark.parametrize("prefer, offer, chosen", [
    (False, ["h2"], "h2"), (False, ["h2", "http/1.1"], "http/1.1"), (False, ["grpc-exp", "h2"], "h2"),
    (True, ["http/1.1", "h2"], "h2"), (True, ["http/1.1"], "http/1.1"), (True, ["http/1.0"], None)])
def test_the_version_that_a_client_gets(start, handshake, listener, prefer, offer, chosen):
    assert handshake(start({"preferHttp2": prefer}), listener, *offer).socket.selected_alpn_protocol() == chosen


def test_curl_speaks_it(start, tls_origin, ca):
    proxy = start({"preferHttp2": True})
    assert output_of("curl", "-sS", "--proxy", proxy.url(), "--cacert", ca.cert_path, "-w", "%{http_version}",
                     tls_origin.url(host=HOST)) == tls_origin.GREETING.decode() + "2"


def test_a_request_is_written_afresh_for_an_http1_origin(proxy, enter, tls_origin):
    tls_origin.announce_timeout()
    client = enter(proxy, tls_origin)
    answer = client.get("/a%2Fb?q", ("cookie", "a=1"), ("x-one", "1"), ("cookie", "b=2"), authority="other.test")
    assert (answer.status, answer.body) == (200, tls_origin.GREETING)
    assert answer.header("content-length") == str(len(tls_origin.GREETING))
    seen = tls_origin.requests[0]
    assert seen.start_line == "GET /a%2Fb?q HTTP/1.1"
    assert [seen.header(name) for name in ("Host", "Cookie", "X-One")] == [f"{HOST}:{tls_origin.port}", "a=1; b=2", "1"]

    assert client.get(method="POST").status == client.get(method="HEAD").status == 200
    assert tls_origin.requests[1].header("Content-Length") == "0"
    assert {request.connection for request in tls_origin.requests} == {1}


@pytest.mark.parametrize("sized", [True, False])
def test_large_bodies_cross_to_an_http1_origin_and_back(proxy, enter, tls_origin, sized):
    body = os.urandom(3 * MIB)
    tls_origin.reply("/", lambda request, connection: connection.send(response(body=request.body)))
    client = enter(proxy, tls_origin)
    stream = client.request("/", *[("content-length", str(len(body)))] * sized, ("expect", "100-continue"),
                            method="PUT", end=False)
    client.until(lambda: client.streams[stream].interim == ["100"])
    client.send(stream, body, end=True)
    assert client.whole(stream).body == body
    assert (tls_origin.requests[0].header("Transfer-Encoding") is None) == sized


def test_trailers_of_an_http1_origin_arrive(proxy, enter, tls_origin):
    head = response("Transfer-Encoding: chunked", "Connection: keep-alive", body=None)
    tls_origin.reply("/", head + chunk(b"text") + b"0\r\nX-Sum: 7\r\n\r\n")
    answer = enter(proxy, tls_origin).get("/", ("te", "trailers"))
    assert (answer.fields, answer.body, answer.trailers) == ([(":status", "200")], b"text", [("x-sum", "7")])
    assert tls_origin.requests[0].header("TE") == "trailers"


@pytest.mark.parametrize("framing, start_of_body", [("Content-Length: 10", b"half"),
                                                    ("Transfer-Encoding: chunked", chunk(b"half"))])
def test_a_cut_body_resets_its_stream_alone(proxy, enter, tls_origin, framing, start_of_body):
    tls_origin.reply("/cut", response(framing, body=None) + start_of_body, close=True)
    client = enter(proxy, tls_origin)
    answer = client.get("/cut")
    assert (answer.body, answer.ended, answer.reset) == (b"half", False, ErrorCodes.INTERNAL_ERROR)
    assert client.get().status == 200


def test_streams_share_one_connection_to_an_http2_origin(proxy, enter, listener, accept):
    client = enter(proxy, listener)
    streams = [client.request(f"/{number}") for number in range(50)]
    server = accept()
    for stream in reversed([server.accept() for _ in streams]):
        server.respond(stream, body=server.streams[stream].header(":path").encode())
    assert [client.whole(stream).body for stream in streams] == [f"/{number}".encode() for number in range(50)]
    assert server.streams[1].header(":authority") == f"{HOST}:{listener.port}"
    assert not listener.has_waiting_connection()


def test_a_stream_runs_both_ways_and_ends_with_trailers(proxy, enter, listener, accept):
    client = enter(proxy, listener)
    stream = client.request("/", GRPC, ("te", "trailers"), method="POST", end=False)
    server = accept()
    inner = server.accept()
    assert server.streams[inner].header("te") == "trailers"
    assert server.streams[inner].header("connection") is None
    server.respond(inner, GRPC, end=False)
    for word in (b"one", b"two"):
        client.send(stream, word)
        server.until(lambda: server.streams[inner].body.endswith(word))
        server.send(inner, word.upper())
        client.until(lambda: client.streams[stream].body.endswith(word.upper()))
    client.send_fields(stream, ("authorization", "unjudged"), end=True)
    assert server.whole(inner).trailers is None
    server.send_fields(inner, ("grpc-status", "0"), end=True)
    assert client.whole(stream).trailers == [("grpc-status", "0")]


def test_a_response_that_is_only_fields_stays_one_frame(proxy, enter, listener, accept):
    client = enter(proxy, listener)
    stream = client.request()
    server = accept()
    server.respond(server.accept(), ("grpc-status", "5"))
    answer = client.whole(stream)
    assert answer.ended_with_head and answer.fields == [(":status", "200"), ("grpc-status", "5")]


def test_a_cancelled_stream_is_cancelled_at_the_origin(proxy, enter, listener, accept):
    client = enter(proxy, listener)
    stream = client.request(method="POST", end=False)
    server = accept()
    inner = server.accept()
    server.stalled.add(inner)
    client.send(stream, bytes(100_000))
    client.reset(stream, ErrorCodes.CANCEL)
    assert server.whole(inner).reset == ErrorCodes.CANCEL


@pytest.mark.needs_speed
def test_a_distant_origin_soon_gets_a_wide_window(proxy, enter, listener, accept):
    client = enter(proxy, listener)
    stream = client.request("/far")
    server = accept()
    time.sleep(1)  # Before it acknowledges the proxy's settings, which is how that measures the distance.
    inner = server.accept()
    server.respond(inner, end=False)
    sent = 0
    while sent < MIB:
        server.until(lambda: server.state.local_flow_control_window(inner) > 0)
        sent += server.send_what_fits(inner, bytes(MIB // 4))
        client.until(lambda: len(client.streams[stream].body) == sent)
    server.round_trip()
    assert server.state.local_flow_control_window(inner) > 4 * MIB


def test_a_stalled_reader_holds_back_its_own_stream_only(proxy, enter, listener, accept):
    client = enter(proxy, listener)
    slow = client.request("/slow")
    client.stalled.add(slow)
    server = accept()
    inner = server.accept()
    server.respond(inner, end=False)
    body, sent = os.urandom(8 * MIB), 0
    while count := server.send_what_fits(inner, body[sent:]):
        sent += count
        server.round_trip()
        server.round_trip()
    assert sent < MIB

    quick = client.request("/quick")
    server.respond(server.accept(), body=b"quick")
    assert client.whole(quick).body == b"quick"

    client.state.increment_flow_control_window(len(body), slow)
    client.flush()
    while sent < len(body):
        server.until(lambda: server.state.local_flow_control_window(inner) > 0)
        sent += server.send_what_fits(inner, body[sent:sent + MIB // 4])
        client.until(lambda: len(client.streams[slow].body) == sent)
    assert client.streams[slow].body == body


def test_what_an_origin_declines_is_sent_again_by_whoever_can(proxy, enter, listener, accept):
    client = enter(proxy, listener)
    stream = client.request()
    first = accept()
    first.accept()
    first.state.close_connection(last_stream_id=0)
    first.flush()
    second = accept()
    second.respond(second.accept(), body=b"at last")
    assert client.whole(stream).body == b"at last"

    upload = client.request(method="POST", end=False)
    client.send(upload, bytes(16385))
    inner = second.accept()
    second.until(lambda: len(second.streams[inner].body) == 16385)
    second.reset(inner, ErrorCodes.REFUSED_STREAM)
    assert client.whole(upload).reset == ErrorCodes.REFUSED_STREAM


@pytest.mark.parametrize("cut", [0, 20, 100], ids=["not begun", "within a placeholder", "whole"])
def test_a_short_body_is_sent_again_after_a_goaway(with_secret, enter, listener, accept, cut):
    body = f"the key is {PLACEHOLDER}.".encode()
    client = enter(with_secret, listener)
    stream = client.request(method="POST", end=False)
    client.send(stream, body[:cut], end=cut > len(body))
    first = accept()
    inner = first.accept()
    first.until(lambda: first.streams[inner].body or cut == 0)
    first.state.close_connection(last_stream_id=0)
    first.flush()
    second = accept()
    inner = second.accept()
    if cut < len(body):
        client.send(stream, body[cut:], end=True)
    assert second.whole(inner).body == f"the key is {SECRET}.".encode()
    second.respond(inner)
    assert client.whole(stream).status == 200


def test_a_post_that_crosses_the_goaway_of_an_idle_origin_is_sent_again(proxy, enter, listener, accept):
    client = enter(proxy, listener)
    earlier = client.request()
    first = accept()
    served = first.accept()
    first.respond(served)
    client.whole(earlier)
    stream = client.request(method="POST", end=False)
    client.send(stream, b"once", end=True)
    first.whole(first.accept())
    first.state.close_connection(last_stream_id=served)
    first.flush()
    first.connection.reset()
    second = accept()
    inner = second.accept()
    assert second.whole(inner).body == b"once"
    second.respond(inner)
    assert client.whole(stream).status == 200


def test_a_request_that_never_left_survives_the_connection(proxy, enter, listener, accept):
    client = enter(proxy, listener)
    upload = client.request(method="POST", end=False)
    first = accept()
    first.state.increment_flow_control_window(2**30, first.accept())
    first.flush()
    while client.send_what_fits(upload, bytes(MIB)):  # Until the connection, which nobody reads, is full.
        client.round_trip()
        client.round_trip()
    stream = client.request("/queued", method="POST")
    client.round_trip()
    client.round_trip()
    first.connection.close()
    second = accept()
    second.respond(second.accept())
    assert (client.whole(upload).status, client.whole(stream).status) == (502, 200)


def test_a_stream_that_the_origin_resets_is_repeated_once_on_the_same_connection(proxy, enter, listener, accept):
    client = enter(proxy, listener)
    client.request()
    server = accept()
    server.accept()
    stream = client.request()
    for _ in range(2):
        server.reset(server.accept(), ErrorCodes.INTERNAL_ERROR)
    assert client.whole(stream).status == 502
    assert not listener.has_waiting_connection()


def test_streams_still_share_after_the_one_that_dialled_is_cancelled(proxy, enter, listener, accept):
    client = enter(proxy, listener)
    dialler, *others = [client.request() for _ in range(5)]
    with listener.accept():
        client.reset(dialler, ErrorCodes.CANCEL)
        server = accept()
    for _ in others:
        server.respond(server.accept())
    assert [client.whole(stream).status for stream in others] == [200] * 4
    assert not listener.has_waiting_connection()


def test_an_unused_connection_to_the_origin_is_closed_while_the_tunnel_goes_on(proxy, enter, listener, accept):
    client = enter(proxy, listener)
    lasting = client.request()
    busy = accept()
    inner = busy.accept()
    busy.state.update_settings({SettingCodes.MAX_CONCURRENT_STREAMS: 1})
    busy.round_trip()
    client.request()
    spare = accept()
    spare.respond(spare.accept())
    spare.until(lambda: spare.closed)
    busy.respond(inner)
    assert client.whole(lasting).status == 200


def test_an_origin_that_is_full_gets_another_connection(proxy, enter, listener, accept):
    client = enter(proxy, listener)
    client.request()
    first = accept()
    first.accept()
    first.state.update_settings({SettingCodes.MAX_CONCURRENT_STREAMS: 1})
    first.round_trip()
    stream = client.request()
    second = accept()
    second.respond(second.accept())
    assert client.whole(stream).status == 200


def test_an_origin_that_dies_fails_its_streams_and_not_the_tunnel(proxy, enter, listener, accept):
    client = enter(proxy, listener)
    begun, waiting = client.request(), client.request(method="POST")
    server = accept()
    server.respond(server.accept(), body=b"half", end=False)
    server.accept()
    client.until(lambda: client.streams[begun].body)
    server.connection.close()
    assert client.whole(begun).reset == ErrorCodes.INTERNAL_ERROR
    assert client.whole(waiting).status == 502
    stream = client.request()
    server = accept()
    server.respond(server.accept())
    assert client.whole(stream).status == 200


def test_a_rule_refuses_one_stream(start, enter, tls_origin):
    proxy = start(denyWrite=[f"{HOST}/secret"], requireHostMatch=True)
    client, authority = enter(proxy, tls_origin), f"{HOST}:{tls_origin.port}"
    stream = client.request("/secret", method="POST", authority=authority, end=False)
    assert client.whole(stream).status == 403
    client.until(lambda: client.streams[stream].reset == ErrorCodes.NO_ERROR)
    assert client.get(authority="other.test").status == 421
    assert client.get("/secret", authority=authority).status == 200
    assert [request.start_line for request in tls_origin.requests] == ["GET /secret HTTP/1.1"]


@pytest.mark.parametrize("pseudo, fields", [
    ({":path": "/ HTTP/1.1\r\nHost: x\r\n\r\nGET /"}, []), ({":path": "/a b"}, []), ({":path": "/\xe9"}, []),
    ({":path": "https://other.test/"}, []), ({":method": "GET /x"}, []), ({":method": "head"}, []),
    ({":scheme": "http"}, []), ({":authority": "user@origin.test"}, []), ({":authority": "a\r\nb"}, []),
    ({}, [("x", "1\r\ny: 2")]), ({}, [("x", "1\ny: 2")]), ({}, [("x", "a\0b")]), ({}, [("x", "a\x01b")]),
    ({}, [("x", " padded")]), ({}, [("x: 1\r\ny", "2")]), ({}, [("x y", "1")]), ({}, [("X-Upper", "1")]),
    ({}, [("transfer-encoding", "chunked")]), ({}, [("connection", "close")]), ({}, [("upgrade", "h2c")]),
    ({}, [("te", "gzip")]), ({}, [("content-length", "5")]), ({}, [("content-length", "0")] * 2),
    ({}, [("host", "other.test")]), ({}, [(":path", "/second")]), ({}, [(":protocol", "websocket")])], ids=repr)
def test_what_http1_could_not_carry_is_refused(proxy, enter, tls_origin, pseudo, fields):
    client = enter(proxy, tls_origin)
    answer = client.whole(client.open([*{**PSEUDO, **pseudo}.items(), *fields]))
    assert answer.reset == ErrorCodes.PROTOCOL_ERROR or answer.status == 400
    assert client.get("/next").status == 200
    assert [request.target for request in tls_origin.requests] == ["/next"]
    assert proxy.metric("srt_proxy_decisions_total", protocol="http", outcome="deny", reason="bad_request") == 1


def test_a_body_longer_than_declared_never_reaches_the_origin(proxy, enter, listener, ca):
    client = enter(proxy, listener)
    stream = client.request("/", ("content-length", "4"), method="POST", end=False)
    server = listener.accept().start_tls(ca.server_context(HOST), server_side=True)
    server.read_request_head()
    client.send(stream, b"textGET /smuggled HTTP/1.1\r\n\r\n")
    assert client.whole(stream).reset == ErrorCodes.PROTOCOL_ERROR
    assert server.read_some() == b""


def test_a_malformed_response_is_a_502(proxy, enter, listener, accept):
    client = enter(proxy, listener)
    stream = client.request()
    server = accept()
    server.respond(server.accept(), ("x", "1\r\nset-cookie: a"))
    assert client.whole(stream).status == 502


def test_space_around_an_origins_value_is_dropped(proxy, enter, listener, accept):
    client = enter(proxy, listener)
    stream = client.request()
    server = accept()
    inner = server.accept()
    server.respond(inner, ("x", " padded\t"), end=False)
    server.send_fields(inner, ("grpc-message", "no such name: "), end=True)
    answer = client.whole(stream)
    assert (answer.header("x"), answer.trailers) == ("padded", [("grpc-message", "no such name:")])


def test_a_head_that_is_too_large_gets_431(proxy, enter, tls_origin):
    client = enter(proxy, tls_origin)
    assert client.get("/", *[("x", "a" * 1000)] * 20).status == 431
    assert client.get().status == 200


def test_endless_continuations_end_the_connection(proxy, enter, listener):
    client = enter(proxy, listener)
    headers, continuation = (struct.pack("!3sBBI", bytes(3), kind, 0, 1) for kind in (1, 9))
    client.connection.send(headers + continuation * 20)
    client.until(lambda: client.closed)


def test_a_flood_of_resets_ends_the_connection(proxy, enter, listener):
    client = enter(proxy, listener)
    for stream in range(1, 4000, 2):
        client.state.send_headers(stream, PSEUDO.items(), end_stream=True)
        client.state.reset_stream(stream, ErrorCodes.CANCEL)
    client.flush()
    client.until(lambda: client.goaway == ErrorCodes.ENHANCE_YOUR_CALM)
    assert not listener.was_dialled()


def test_resets_of_answered_streams_are_no_flood(proxy, enter, tls_origin):
    client = enter(proxy, tls_origin)
    for stream in [client.request() for _ in range(3)]:
        client.whole(stream)
    client.connection.send(struct.pack("!3sBBII", b"\0\0\4", 3, 0, stream, ErrorCodes.CANCEL) * 2000)
    assert client.get().status == 200
    assert client.goaway is None


def test_streams_count_as_connections_when_they_need_their_own(start, enter, listener, ca):
    client = enter(start(top={"limits": {"connections": 3}}), listener)
    client.round_trip()
    assert client.state.remote_settings.max_concurrent_streams == 128
    streams = [client.request() for _ in range(4)]
    servers = [listener.accept().start_tls(ca.server_context(HOST), server_side=True) for _ in range(3)]
    for server in servers:
        server.read_request_head()
    assert client.whole(streams[-1]).status == 503


def test_bodies_that_are_not_read_count_as_buffered(start, enter, listener, accept):
    proxy = start(top={"limits": {"bufferedBytes": 65536}})
    client = enter(proxy, listener)
    client.round_trip()
    streams = [client.request(method="POST", end=False) for _ in range(4)]
    for stream in streams:
        client.send_what_fits(stream, bytes(60_000))
    client.until(lambda: client.streams[streams[-1]].reset == ErrorCodes.ENHANCE_YOUR_CALM)
    server = accept()
    inner = server.accept()
    server.until(lambda: len(server.streams[inner].body) == 60_000)
    assert proxy.metric("srt_proxy_decisions_total", protocol="http", outcome="deny", reason="buffer_limit") == 3


def test_an_open_tunnel_follows_a_reloaded_limit_on_buffers(proxy, enter, listener):
    client = enter(proxy, listener)
    client.round_trip()
    settings = Path(proxy.process.args[proxy.process.args.index("--settings") + 1])
    settings.write_text(json.dumps({**json.loads(settings.read_text()), "limits": {"bufferedBytes": 65536}}))
    proxy.process.send_signal(signal.SIGHUP)
    proxy.wait_for_log("srt proxy: reloaded")
    for stream in [client.request(method="POST", end=False) for _ in range(2)]:
        client.send_what_fits(stream, bytes(60_000))
    assert client.whole(stream).reset == ErrorCodes.ENHANCE_YOUR_CALM


def test_a_stream_that_is_reset_for_its_buffers_gives_them_back_at_once(start, enter, listener, accept):
    proxy = start(top={"limits": {"bufferedBytes": 65536}})
    client = enter(proxy, listener)
    client.request()
    client.round_trip()
    server = accept()
    server.accept()
    stalled = client.request()
    client.stalled.add(stalled)
    inner = server.accept()
    server.respond(inner, end=False)
    while server.streams[inner].reset is None:
        assert server.send_what_fits(inner, bytes(16384))
        server.round_trip()

    stream = client.request()
    inner = server.accept()
    server.respond(inner, end=False)
    for last in [False] * 6 + [True]:  # More than the client's window, so the proxy must hold some.
        server.send(inner, bytes(16384), end=last)
        server.round_trip()
    assert len(client.whole(stream).body) == 7 * 16384


def test_a_secret_goes_out_and_does_not_come_back(with_secret, enter, listener, accept):
    client = enter(with_secret, listener)
    stream = client.request("/", ("x-key", PLACEHOLDER))
    server = accept()
    inner = server.accept()
    assert server.streams[inner].header("x-key") == SECRET
    server.respond(inner, ("x-echo", SECRET), body=b"plain", end=False)
    server.send_fields(inner, ("grpc-message", f"bad {SECRET}"), ("x-private", "1"), end=True)
    answer = client.whole(stream)
    assert (answer.header("x-echo"), answer.trailers) == (PLACEHOLDER, [("grpc-message", f"bad {PLACEHOLDER}")])


def test_a_grpc_message_is_not_held_back_for_ending_like_a_secret(with_secret, enter, listener, accept):
    client = enter(with_secret, listener)
    stream = client.request("/", GRPC, method="POST", end=False)
    server = accept()
    inner = server.accept()
    server.respond(inner, GRPC, end=False)
    server.send(inner, grpc_message(f"{SECRET} {SECRET[:5]}".encode()))
    client.until(lambda: client.streams[stream].body == grpc_message(f"{PLACEHOLDER} {SECRET[:5]}".encode()))


@pytest.mark.parametrize("placeholder", ["a-short-placeholder", PLACEHOLDER * 2])
def test_a_grpc_message_keeps_its_length_whatever_the_stand_in(start, enter, listener, accept, placeholder):
    entry = {"hosts": [HOST], "env": "TOKEN", "as": "placeholder", "placeholder": placeholder}
    client = enter(start(top={"credentials": {"inject": [entry]}}), listener)
    stream = client.request("/", GRPC, method="POST", end=False)
    server = accept()
    inner = server.accept()
    server.respond(inner, GRPC, body=grpc_message(SECRET.encode()))
    assert client.whole(stream).body == grpc_message(placeholder.ljust(len(SECRET), "*")[:len(SECRET)].encode())


def test_a_drain_lets_open_streams_finish(start, enter, listener, accept):
    proxy = start(top={"limits": {"drainTimeoutMs": 30_000}})
    client = enter(proxy, listener)
    stream = client.request()
    server = accept()
    inner = server.accept()
    proxy.process.send_signal(signal.SIGTERM)
    wait_until(lambda: proxy.scrape("/readyz").status == 503)
    server.respond(inner, body=b"late")
    assert client.whole(stream).body == b"late"
    client.until(lambda: client.goaway == ErrorCodes.NO_ERROR)
    client.connection.close()
    assert proxy.wait() == 0


def test_a_drain_tells_an_idle_client_at_once(start, enter, tls_origin):
    proxy = start(top={"limits": {"drainTimeoutMs": 60_000, "keepAliveTimeoutMs": 60_000}})
    client = enter(proxy, tls_origin)
    assert client.get().status == 200
    proxy.process.send_signal(signal.SIGTERM)
    client.until(lambda: client.goaway == ErrorCodes.NO_ERROR)
    client.connection.close()
    assert proxy.wait() == 0


def test_nothing_outlives_the_tunnel(proxy, enter, listener, accept):
    before = proxy.descriptors()
    client = enter(proxy, listener)
    client.request()
    server = accept()
    server.accept()
    client.connection.close()
    server.until(lambda: server.closed)
    wait_until(lambda: proxy.descriptors() == before)


@pytest.mark.parametrize("kind", ["DATA", "HEADERS"])
@pytest.mark.parametrize("closed_by", ["its end", "the client's reset", "a higher number"])
def test_a_frame_on_a_closed_stream_is_an_error(proxy, enter, tls_origin, closed_by, kind):
    client = enter(proxy, tls_origin)
    if closed_by == "a higher number":
        client.send_fields(3, *PSEUDO.items(), end=True)
    elif closed_by == "its end":
        assert client.get().status == 200
    else:
        client.reset(client.request(method="POST", end=False), ErrorCodes.CANCEL)
    client.round_trip()
    # The library would neither send these nor report the answer.
    payload = b"x" if kind == "DATA" else b"\x82\x87\x84"
    client.connection.send(struct.pack("!IBI", len(payload) << 8 | (kind == "HEADERS"), 5, 1) + payload)
    codes = []
    while not codes:
        length_and_type, _, _ = struct.unpack("!IBI", client.connection.read(9))
        body = client.connection.read(length_and_type >> 8)
        codes += {3: [body[:4]], 7: [body[4:8]]}.get(length_and_type & 0xff, [])  # RST_STREAM and GOAWAY.
    assert int.from_bytes(codes[0], "big") in (ErrorCodes.STREAM_CLOSED, ErrorCodes.PROTOCOL_ERROR)
