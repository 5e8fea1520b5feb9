"""What an allowed request and its response look like at the other end, in the cases that are easy to get wrong."""

import pytest

from support.servers import Listener
from support.waiting import wait_until
from support.wire import LAST_CHUNK, chunk, request, response

NAME = "origin.test"
UPGRADE = ("Connection: Upgrade", "Upgrade: websocket", "Sec-WebSocket-Version: 13",
           "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==")
SWITCH = response("Connection: Upgrade", "Upgrade: websocket", status="101 Switching Protocols", body=None)


@pytest.mark.parametrize("workers", [1, 3])
def test_need_body_and_a_deny_may_arrive_together(start_proxy, route, refusal, workers):
    proxy = start_proxy(workers=workers)
    for _ in range(4 * workers):  # They take turns.
        client = route.send(proxy, method="POST", body=b"text")
        link, asked = proxy.decider, proxy.decider.next()
        link.send(link.verdict(asked, "need_body", max=10) + link.verdict(asked, "deny", status=409))
        assert refusal(client.read_response()) == (409, "decider")
    proxy.assert_nothing_was_asked()


@pytest.mark.parametrize("framing, start", [("Content-Length: 10", b"half"),
                                            ("Transfer-Encoding: chunked", chunk(b"half"))], ids=["sized", "chunked"])
def test_an_abandoned_body_is_not_shown_as_whole(proxy, route, framing, start):
    client = route.send(proxy, "/", framing, method="POST")
    client.send(start)
    asked = proxy.decider.answer("need_body", max=100)
    proxy.assert_nothing_was_asked()
    client.close()
    wait_until(lambda: proxy.metric("srt_proxy_connections_open") == 0)
    proxy.decider.send(proxy.decider.verdict(asked, "deny", status=403))
    proxy.assert_nothing_was_asked()
    assert not route.origin.was_dialled()


def test_headers_and_the_reason_phrase_keep_their_spelling(proxy, route):
    route.origin.reply("/", response("X-TwO: 1", "X-TwO: 2", status="200 Fine By Me"))
    sent = ["User-Agent: a", "User-Agent: b", "Authorization: c", "Authorization: d", "constructor: e", "__proto__: f"]
    answer = route.allowed(proxy, "/", *sent).read_response()
    assert answer.phrase == "Fine By Me" and b"\r\nX-TwO: 1\r\nX-TwO: 2\r\n" in answer.head
    assert "\r\n".join(sent).encode() in route.origin.requests[0].head


def test_a_transfer_coding_is_refused_rather_than_lost(proxy, route, refusal):
    client = route.connect(proxy)
    client.send(route.request("/", "Transfer-Encoding: gzip, chunked", method="POST") + LAST_CHUNK)
    assert refusal(client.read_response()) == (400, "bad_request")
    assert not route.origin.was_dialled()


@pytest.mark.parametrize("host", [f"{NAME}:99999", "a.1"])
def test_an_impossible_host_is_a_marked_refusal(proxy, refusal, host):
    assert refusal(proxy.get(f"http://{host}/")) in [(400, "bad_request"), (403, "host_not_allowed")]


def test_no_path_is_answered_by_the_proxy_itself(proxy, plain, refusal):
    assert refusal(proxy.get("http://unlisted.test/srt.crl")) == (403, "host_not_allowed")
    assert plain.allowed(proxy, "/srt.crl").read_response().body == plain.origin.GREETING


def test_neither_a_silent_client_nor_a_silent_tls_origin_is_awaited_for_ever(proxy, keep, refusal):
    silent, mute_origin = proxy.client(), keep(Listener())
    client = proxy.secure(mute_origin.port)
    client.send(request("/", f"Host: {NAME}:{mute_origin.port}"))
    proxy.decider.answer("allow")
    client.socket.settimeout(40)
    assert refusal(client.read_response()) == (502, None)
    assert silent.read_to_any_end()[:12] in (b"", b"HTTP/1.1 408")


def test_plain_connections_have_a_cap(start_proxy, plain):
    proxy = start_proxy(prefix=["prlimit", "--nofile=256:256"])
    for _ in range(int(proxy.metric("srt_proxy_connections_limit")) + 1):
        proxy.client()
    wait_until(lambda: proxy.metric("srt_proxy_connections_shed_total") == 1)


def test_a_client_that_half_closes_gets_its_response(proxy, plain):
    client = plain.send(proxy)
    client.half_close()
    proxy.decider.answer("allow")
    assert client.read_response().body == plain.origin.GREETING


def test_an_unasked_for_101_is_a_502(proxy, route, refusal):
    route.origin.reply("/", SWITCH)
    assert refusal(route.allowed(proxy).read_response()) == (502, None)


def test_a_large_response_head_passes_before_its_body_exists(proxy, route):
    route.origin.reply("/", response(f"X-Large: {'v' * 40_000}", "Content-Length: 1", body=None))
    assert route.allowed(proxy).read_response_head().header("X-Large") == "v" * 40_000


def test_an_origin_cannot_pose_as_the_proxy(proxy, route, refusal):
    route.origin.reply("/", response("X-Deny-Reason: decider", "X-Proxy-Error: blocked", status="403 Forbidden"))
    assert refusal(route.allowed(proxy).read_response()) == (403, None)


def test_an_origin_is_dialled_once_for_several_requests(proxy, route):
    route.origin.announce_timeout()
    client = route.connect(proxy)
    for _ in range(3):
        client.send(route.request())
        proxy.decider.answer("allow")
        assert client.read_response().status == 200
    assert len(route.origin.connections) == 1


def test_a_reused_connection_that_proves_dead_is_a_502_and_no_retry(proxy, route, refusal):
    route.origin.reply("/", response("Keep-Alive: timeout=60"))
    route.origin.reply("/dies", b"", close=True)
    client = route.allowed(proxy)
    assert client.read_response().status == 200
    client.send(route.request("/dies"))
    proxy.decider.answer("allow")
    assert refusal(client.read_response()) == (502, None)
    assert [(seen.target, seen.connection) for seen in route.origin.requests] == [("/", 1), ("/dies", 1)]


def test_termination_needs_no_temporary_directory(start_proxy, tunnelled):
    read_only = 'mount --rbind /tmp /tmp && mount -o remount,bind,ro /tmp && exec "$@"'
    proxy = start_proxy(prefix=["unshare", "--mount", "sh", "-c", read_only, "sh"], env={"TMPDIR": "/no/such/place"})
    assert tunnelled.allowed(proxy).read_response().status == 200


def switch_and_echo(_, connection):
    connection.send(SWITCH + b"first")
    while data := connection.read_some():
        connection.send(data)


def test_a_websocket_passes_with_the_flag_and_an_allow(start_proxy, route, refusal):
    proxy = start_proxy("--allow-upgrades")
    route.origin.reply("/", switch_and_echo)
    client = route.send(proxy, "/", *UPGRADE)
    assert proxy.decider.answer("deny", status=403)["headers"]["upgrade"] == ["websocket"]
    assert refusal(client.read_response()) == (403, "decider")
    assert not route.origin.was_dialled()

    client = route.allowed(proxy, "/", *UPGRADE)
    assert client.read_response_head().status == 101
    client.send(b"second")
    assert client.read(11) == b"firstsecond"


def test_without_the_flag_a_plain_upgrade_is_an_ordinary_request(proxy, plain, refusal):
    plain.origin.reply("/", switch_and_echo)
    assert refusal(plain.allowed(proxy, "/", *UPGRADE).read_response()) == (502, None)
    assert plain.origin.requests[0].header("Upgrade") is None


def test_without_the_flag_an_upgrade_ends_its_tunnel(proxy, tunnelled):
    assert not tunnelled.send(proxy, "/", *UPGRADE).read_to_any_end().startswith((b"HTTP/1.1 1", b"HTTP/1.1 2"))
    proxy.assert_nothing_was_asked()
    assert not tunnelled.origin.was_dialled()


def test_a_connection_to_the_parent_serves_one_tunnel(start_proxy, listener, ca, tmp_path):
    token, context = tmp_path / "token", ca.server_context(NAME)
    token.write_text("unused")
    proxy = start_proxy("--parent-proxy", f"http://{listener.authority}", "--parent-proxy-token-file", token)
    for secret in "first", "second":
        token.write_text(secret + "\n")
        client, parent = proxy.secure(443), None
        for _ in range(2):
            client.send(request("/", f"Host: {NAME}"))
            proxy.decider.answer("allow")
            if not parent:
                parent = listener.accept()
                connect = parent.read_request_head()
                assert (connect.target, connect.header("Proxy-Authorization")) == (f"{NAME}:443", f"Bearer {secret}")
                parent.send(response(body=None))
                parent.start_tls(context, server_side=True)
            parent.read_request()
            parent.send(response("Keep-Alive: timeout=60", body=secret.encode()))
            assert client.read_response().body == secret.encode()
    client.close()
    assert parent.read_to_any_end() == b"", "it ends with its tunnel"


def test_any_method_is_put_to_the_decider(proxy, route):
    client = route.send(proxy, method="LIST")
    assert proxy.decider.answer("allow")["method"] == "LIST"
    assert client.read_response().status == 200
    assert route.origin.requests[0].method == "LIST"
