"""With a decider, HTTP/2 needs --http2, and then each stream gets a verdict of its own."""

import ssl

import pytest

from support.http2 import Peer, offering

NAME = "origin.test"


def enter(proxy, origin):
    context = offering(proxy.authority.client_context(), "h2")
    return Peer(proxy.tunnel(NAME, origin.port).start_tls(context, server_hostname=NAME))


def test_without_the_flag_the_handshake_fails(proxy, tls_origin):
    with pytest.raises(ssl.SSLError, match="alert"):
        enter(proxy, tls_origin)


def test_a_stream_that_waits_for_its_verdict_holds_up_no_other(start_proxy, tls_origin):
    proxy = start_proxy("--http2")
    client, link, authority = enter(proxy, tls_origin), proxy.decider, f"{NAME}:{tls_origin.port}"
    waiting = client.request("/waits", authority=authority)
    first = link.next()
    upload = client.request("/upload", ("x-one", "1"), method="POST", authority=authority, end=False)
    client.send(upload, b"text", end=True)
    asked = link.answer("need_body", max=100)
    assert (asked["path"], asked["hostHeader"], asked["headers"]) == ("/upload", authority, {"x-one": ["1"]})
    link.answer("allow")
    assert client.whole(upload).status == 200

    link.send(link.verdict(first, "deny", status=403))
    assert client.whole(waiting).header("x-deny-reason") == "decider"
    assert client.get(authority="other.test").status == 421
    assert [(request.target, request.body) for request in tls_origin.requests] == [("/upload", b"text")]


def test_a_length_of_zero_is_no_body_whichever_frame_ends_the_stream(start_proxy, tls_origin):
    proxy = start_proxy("--http2")
    client = enter(proxy, tls_origin)
    stream = client.request("/", ("content-length", "0"), authority=f"{NAME}:{tls_origin.port}", end=False)
    client.send(stream, b"", end=True)
    proxy.decider.answer("need_body", max=100)
    proxy.decider.answer("allow")
    assert client.whole(stream).status == 200
