"""What the decider is shown, and what comes of its verdicts."""

import base64
import time

import pytest

from support.wire import LAST_CHUNK, chunk, request, response

UNAVAILABLE = (503, "decider_unavailable")


def test_an_allowed_request_is_shown_and_then_forwarded_as_spelt(proxy, route):
    client = route.send(proxy, "/a/../%2Fb?c?d", "X-Name: caf\xe9", method="PUT", body=b"text")
    asked = proxy.decider.next()
    assert asked == {"t": "req", "id": 1, "method": "PUT", "host": "origin.test", "port": route.origin.port,
                     "hostHeader": route.authority, "path": "/a/../%2Fb", "query": "c?d",
                     "headers": {"x-name": ["caf\xe9"], "content-length": ["4"]},
                     **({"sni": "origin.test"} if route.tunnelled else {})}
    proxy.assert_nothing_was_asked()
    assert not route.origin.was_dialled()
    proxy.decider.send(proxy.decider.verdict(asked, "allow"))
    assert client.read_response().body == route.origin.GREETING
    seen, = route.origin.requests
    assert (seen.target, seen.header("X-Name"), seen.body) == ("/a/../%2Fb?c?d", "caf\xe9", b"text")


def test_a_denied_request_is_neither_resolved_nor_dialled(start_proxy, dns, origin, refusal):
    dns.set("by-dns.test", "127.0.0.1")
    proxy = start_proxy(allow=["by-dns.test", "127.0.0.1"])
    client = proxy.client()
    client.send(request(origin.url(host="by-dns.test")))
    proxy.decider.answer("deny", status=451, reason="pas \xe7a")
    answer = client.read_response()
    assert (refusal(answer), answer.body.decode()) == ((451, "decider"), "pas \xe7a\n")
    assert not dns.queries and not origin.was_dialled()


def test_an_allow_edits_headers_and_adds_a_credential(proxy, tunnelled):
    client = tunnelled.send(proxy, "/", "X_Old: 1", "X-Set: theirs", "Cookie: theirs", "Connection: x-set")
    proxy.decider.answer("allow", removeHeaders=["x-old"], setHeaders={"x-set": ["a", "b"]}, cred="c", credential="s")
    assert client.read_response().status == 200
    fields = [field for field in tunnelled.origin.requests[0].fields if field[0] not in ("host", "connection")]
    assert fields == [("x-set", "a"), ("x-set", "b"), ("authorization", "Bearer s")]


def test_a_cut_body_is_forwarded_whole(proxy, route):
    client = route.send(proxy, "/", "Transfer-Encoding: chunked", method="POST")
    client.send(chunk(b"abc") + chunk(b"defg"))
    proxy.decider.answer("need_body", max=5)
    assert proxy.decider.answer("allow") == {"t": "body", "id": 1, "data": base64.b64encode(b"abcde").decode(),
                                             "cut": True}
    client.send(chunk(b"hi") + LAST_CHUNK)
    assert client.read_response().status == 200
    assert route.origin.requests[0].body == b"abcdefghi"


UNASKED = {
    "a host off the list": (request("http://unlisted.test/"), (403, "host_not_allowed")),
    "a tunnel to one": (request("unlisted.test:443", method="CONNECT"), (403, "host_not_allowed")),
    "a user in the URL": (request("http://me@origin.test/", "Host: origin.test"), (400, "bad_request")),
    "another Host": (request("http://origin.test/", "Host: other.test"), (421, "misdirected")),
    "TRACE": (request("http://origin.test/", method="TRACE"), (405, "method_refused")),
    "DELETE in lower case": (request("http://origin.test/", method="delete"), (400, "bad_request")),
    "a C1 control in a value": (request("http://origin.test/", "X-A: \x85"), (400, "bad_request")),
}


@pytest.mark.parametrize("sent, want", UNASKED.values(), ids=UNASKED)
def test_the_proxy_refuses_some_requests_without_asking(proxy, refusal, sent, want):
    assert refusal(proxy.client().exchange(sent)) == want
    proxy.assert_nothing_was_asked()


@pytest.mark.parametrize("edits, reason", [({"setHeaders": {"x-a": ["\u0100"]}}, "denied"),
                                           ({"cred": "c", "credential": "s"}, "plaintext_header_set")])
def test_an_allow_that_cannot_be_applied_refuses_only_its_request(proxy, plain, refusal, edits, reason):
    client = plain.send(proxy)
    proxy.decider.answer("allow", **edits)
    assert refusal(client.read_response()) == (403, reason)
    proxy.assert_nothing_was_asked()
    assert not plain.origin.was_dialled()


@pytest.mark.parametrize("workers", [1, 3])
def test_a_slow_decider_yields_no_allow(start_proxy, plain, tunnelled, refusal, workers):
    proxy = start_proxy(workers=workers)
    clients = [plain.send(proxy)]
    late = [proxy.decider.next()]
    clients.append(tunnelled.send(proxy, method="POST", body=b"text"))
    proxy.decider.answer("need_body", max=10)
    late.append(proxy.decider.next())
    proxy.assert_nothing_was_asked()  # Another request has its verdict meanwhile.
    assert [refusal(client.read_response()) for client in clients] == [UNAVAILABLE] * 2
    for asked in late:
        proxy.decider.send(proxy.decider.verdict(asked, "allow"))
    proxy.assert_nothing_was_asked()
    assert not plain.origin.was_dialled() and not tunnelled.origin.was_dialled()
    assert proxy.metric("srt_proxy_decider_timeouts_total") == 2
    assert proxy.metric("srt_proxy_decider_verdicts_total", action="allow") == 0


def test_a_decider_that_stops_reading_holds_up_only_what_needs_a_verdict(proxy, plain, listener, refusal):
    allowed = proxy.client()
    allowed.send(request(listener.url()))
    proxy.decider.answer("allow")
    server = listener.accept()
    server.send(response("Transfer-Encoding: chunked", body=None))
    pieces = allowed.body_pieces(allowed.read_response_head())

    waiting = [plain.send(proxy, "/", "X-Pad: " + "x" * 60_000) for _ in range(20)]  # More than the link holds.
    for _ in range(16):  # Most of the time that a verdict may take.
        time.sleep(0.25)
        server.send(chunk(b"tick"))
        assert next(pieces) == b"tick"
        assert refusal(proxy.get("http://unlisted.test/")) == (403, "host_not_allowed")
    assert {refusal(client.read_response()) for client in waiting} == {UNAVAILABLE}
    assert not plain.origin.was_dialled()


FAULTS = {
    "it closes the link": lambda link, asked: link.close(),
    "it ends within an allow": lambda link, asked: (link.send(link.verdict(asked, "allow")[:-1]), link.half_close()),
    "it prints text": lambda link, asked: link.send(b"allow\n"),
    "it allows the next id": lambda link, asked: link.send(link.verdict({"id": 2}, "allow")),
    "it misspells an edit": lambda link, asked: link.send(link.verdict(asked, "allow", removeHeader=["cookie"])),
    "it sends half a credential": lambda link, asked: link.send(link.verdict(asked, "allow", credential="s3cret")),
    "it allows a body unseen": lambda link, asked: link.send(link.verdict(asked, "need_body", max=9)
                                                             + link.verdict(asked, "allow")),
    "it says hello again": lambda link, asked: link.send(link.hello() + link.verdict(asked, "allow")),
}


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_wrong_or_dead_decider_yields_no_allow_and_stops_the_proxy(start_proxy, plain, refusal, fault, workers):
    proxy = start_proxy(workers=workers)
    client = plain.send(proxy, method="POST", body=b"text")
    fault(proxy.decider, proxy.decider.next())
    assert refusal(client.read_response()) == UNAVAILABLE
    client.close()
    assert proxy.wait() == 0
    assert proxy.log[-1].startswith("srt proxy: stopped (") and "s3cret" not in str(proxy.log)
    assert not plain.origin.was_dialled()


def test_each_verdict_reaches_its_own_request_across_workers(start_proxy, route, background):
    proxy, clients, rounds = start_proxy(workers=4), 16, 12

    def work(number):
        answers, client = [], route.connect(proxy)
        for turn in range(rounds):
            name = f"{number}-{turn}"
            answer = client.exchange(route.request(f"/{name}", method="POST", body=name.encode()))
            answers.append(answer.status == 200 if turn % 3 else answer.body == f"/{name}\n".encode())
            if answer.header("Connection") == "close":
                client = route.connect(proxy)
        return answers

    workers = [background(work, number) for number in range(clients)]
    link, ids = proxy.decider, []
    for turn in range(rounds):
        batch = [link.next() for _ in range(clients)]
        ids += [asked["id"] for asked in batch]
        if turn % 3 == 2:
            link.send(b"".join(link.verdict(asked, "need_body", max=100) for asked in batch))
            bodies = {body["id"]: base64.b64decode(body["data"]).decode() for body in (link.next() for _ in batch)}
            assert bodies == {asked["id"]: asked["path"][1:] for asked in batch}
        link.send(b"".join(link.verdict(asked, "allow", removeHeaders=["x-a"]) if turn % 3 else
                           link.verdict(asked, "deny", status=403, reason=asked["path"]) for asked in batch[::-1]))
    assert [worker.result() for worker in workers] == [[True] * rounds] * clients
    assert ids == list(range(1, clients * rounds + 1))
    assert sorted((seen.target, seen.body.decode()) for seen in route.origin.requests) == sorted(
        (f"/{number}-{turn}", f"{number}-{turn}") for number in range(clients) for turn in range(rounds) if turn % 3)


def test_verdicts_and_their_latency_are_metrics(proxy, plain):
    def counts():
        found = proxy.metrics()
        return [found.value("srt_proxy_decider_verdicts_total", action=action) for action in
                ("allow", "deny", "need_body")] + [found.value("srt_proxy_decider_duration_seconds_count")]

    assert counts() == [0, 0, 0, 0]
    assert plain.allowed(proxy).read_response().status == 200
    assert plain.allowed(proxy).read_response().status == 200
    client = plain.send(proxy)
    proxy.decider.answer("need_body", max=1)
    asked = proxy.decider.next()
    assert client.is_quiet(0.3)
    proxy.decider.send(proxy.decider.verdict(asked, "deny", status=403))
    assert client.read_response().status == 403
    assert counts() == [2, 1, 1, 4]
    assert 0.25 < proxy.metric("srt_proxy_decider_duration_seconds_sum") < 20
    assert proxy.metric("srt_proxy_decider_timeouts_total") == 0
